#pragma once

#include <cstdint>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/profile/call_tree.h"
#include "ui/flame/flame_state.h"

namespace rsvp::ui {

struct FlameRequest {
  bool bottom_up = false;
  FlamePath zoom;
  FlamePath selected;          // is laid out however narrow it is
  std::size_t descend_to = 0;  // extends the selection to this row, along the widest frames
  std::size_t first_row = 0;   // row 0 is the whole profile
  std::size_t rows = 0;
  const CallTree* baseline = nullptr;
  const std::vector<bool>* matches = nullptr;  // by FunctionId
  std::size_t most_steps = 8'000'000;
};

struct FlameFrame {
  FunctionId function;       // none for the whole profile, and for narrow frames
  std::uint32_t link = 0;    // into FlameLayout::links
  std::uint32_t narrow = 0;  // above 0, it stands for that many neighbours, each too narrow to be shown
  bool is_match = false;     // of narrow frames, any
  double left = 0;           // as shares of the zoomed frame
  double width = 0;
  Tally total;
  Tally ends;    // samples whose stack goes no further
  Tally before;  // the total in the baseline
};

struct FlameLayout {
  struct Link {
    FunctionId function;
    std::uint32_t parent = 0;
  };

  // From left to right. Only the rows asked for, and the selected frame's, have frames.
  std::vector<std::vector<FlameFrame>> rows;
  std::vector<Link> links;
  std::size_t depth = 0;         // the number of rows; an upper bound if the layout stopped early
  std::size_t selected_row = 0;  // of the last frame on the selected path that has samples
  FlameFrame selected;
  FlameFrame zoomed;
  bool is_cut = false;    // following the stacks down to the rows asked for would take too long
  std::size_t steps = 0;  // the work done: one for each stack followed across a row

  FlamePath path_of(const FlameFrame& frame) const;
};

inline constexpr double kNarrowestFlame = 0.001;

// Siblings are sorted by name, so that they keep their places as samples arrive.
FlameLayout lay_out_flames(const Snapshot& snapshot, const CallTree& tree, const FlameRequest& request);

// The path of the function's widest frame; bottom-up, of its own samples. Empty if there is none.
FlamePath widest_path(const CallTree& tree, FunctionId function, bool bottom_up);

// The samples with a match anywhere on their stack.
Tally matched_tally(const CallTree& tree, const std::vector<bool>& matches);

}  // namespace rsvp::ui
