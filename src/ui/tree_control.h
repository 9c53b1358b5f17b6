#pragma once

#include "ui/control.h"

namespace rsvp::ui {

// Which trees are shown, and the moves within them.
Reply control_trees(const Input& input, const View& view, ViewState& state);

}  // namespace rsvp::ui
