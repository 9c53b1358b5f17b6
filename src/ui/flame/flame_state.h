#pragma once

#include <cstddef>
#include <vector>

#include "model/ids.h"

namespace rsvp::ui {

// The functions from the first row down to a frame. Unlike a NodeId, it means the same in the next profile.
using FlamePath = std::vector<FunctionId>;

struct FlameState {
  bool is_open = false;  // in place of the list and the right panel
  bool bottom_up = false;
  FlamePath selected;  // valid while it ends in the selected function
  FlamePath trail;     // the path before moving up, so that moving down retraces it
  FlamePath zoom;
  std::vector<std::size_t> earlier_zooms;  // the lengths of their paths
  std::size_t first_row = 0;
  bool is_scrolled = false;  // by the mouse, so the selection may be off screen
};

}  // namespace rsvp::ui
