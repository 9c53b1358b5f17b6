#pragma once

#include "ui/control.h"

namespace rsvp::ui {

// The selection, and how the functions are listed.
Reply control_list(const Input& input, const View& view, ViewState& state);

}  // namespace rsvp::ui
