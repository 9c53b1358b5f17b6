#pragma once

namespace rsvp::ui {

struct FlameState {
  bool is_open = false;  // in place of the list and the right panel
};

}  // namespace rsvp::ui
