#pragma once

#include <cstddef>
#include <string>
#include <unordered_set>
#include <vector>

#include "analysis/profile/call_tree.h"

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
  bool cut = false;              // it has children, and none of them is shown
  NodeId node;                   // of a row that sums up, the first of the siblings
  bool opens_by_itself = false;  // whatever the reader has chosen
};

// What a reader has done to an outline. Nodes that are not in sight have no effect, except the kept one.
struct OutlineChoices {
  std::unordered_set<NodeId> folded;
  std::unordered_set<NodeId> unfolded;  // each opens along its own heavy paths
  std::unordered_set<NodeId> widened;   // all their children are shown
  NodeId kept;                          // gets a row, unless it is in a fold
  std::size_t rows_below = 0;           // for what hangs under the last row, where it pushes nothing aside
};

struct OutlineLimits {
  double min_share = 0;  // of the root's total; lighter siblings are summed up in one row
  std::size_t max_rows = 1000;
};

// When rows are short, they go to heavy nodes near the root, so that one long chain cannot take them all.
std::vector<OutlineRow> outline(const CallTree& tree, OutlineLimits limits,
                                const OutlineChoices& choices = {});

}  // namespace rsvp
