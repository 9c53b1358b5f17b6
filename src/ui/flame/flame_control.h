#pragma once

#include "ui/presenter/control.h"

namespace rsvp::ui {

Reply control_flame(const Input& input, const View& view, ViewState& state);

}  // namespace rsvp::ui
