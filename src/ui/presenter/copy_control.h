#pragma once

#include "ui/presenter/control.h"

namespace rsvp::ui {

// Copies the full name of the function that has the focus, or its heaviest stack.
Reply control_copying(const Input& input, const View& view);

}  // namespace rsvp::ui
