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
  FlamePath selected;  // counts for as long as it ends in the selected function
  FlamePath trail;     // the way that the selection came up, to go down again
  FlamePath zoom;
  std::vector<std::size_t> earlier_zooms;  // the lengths of their paths
  std::size_t first_row = 0;
  bool is_scrolled = false;  // by the mouse, so the selection may be out of sight
};

}  // namespace rsvp::ui
