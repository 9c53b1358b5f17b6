#pragma once

#include "ui/presenter/control.h"

namespace rsvp::ui {

Reply control_threads_page(const Input& input, const View& view, ViewState& state);

}  // namespace rsvp::ui
