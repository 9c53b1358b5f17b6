#pragma once

#include "ui/presenter/view.h"
#include "ui/toolkit/keys.h"

namespace rsvp::ui {

// The frame rate that one of the budget's keys asks for. 0 follows the program's own pace.
unsigned budget_after(Command command, const View& view);

}  // namespace rsvp::ui
