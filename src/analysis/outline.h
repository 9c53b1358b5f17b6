#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analysis/call_tree.h"

namespace rsvp {

// A tree as lines of text, without its root. An only child continues its parent's line of descent instead of
// starting a branch, so a long chain of calls takes no width.
struct OutlineRow {
  std::string branches;  // two characters a level: "├ ", "└ ", "│ " or "  "
  FunctionId function;   // none for a row that sums up `hidden` siblings
  std::size_t hidden = 0;
  Tally self;
  Tally total;
  bool has_all_of_parent = false;
  bool cut = false;  // it has children, and none of them is shown
};

struct OutlineLimits {
  double min_share = 0;  // of the root's total; lighter siblings are summed up in one row
  std::size_t max_rows = 1000;
};

// When rows are short, they go to heavy nodes near the root, so that one long chain cannot take them all.
std::vector<OutlineRow> outline(const CallTree& tree, OutlineLimits limits);

}  // namespace rsvp
