#pragma once

#include "ui/presenter/control.h"

namespace rsvp::ui {

// What the profile measures, over which samples, and what it is compared with.
Reply control_query(const Input& input, const View& view, ViewState& state);

}  // namespace rsvp::ui
