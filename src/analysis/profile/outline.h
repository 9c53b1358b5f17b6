#pragma once

#include <cstddef>
#include <string>
#include <unordered_set>
#include <vector>

#include "analysis/profile/call_tree.h"

namespace rsvp {

// One row of a tree that is shown as text, without its root. An only child is not indented, so that a long
// chain of calls takes no width.
struct OutlineRow {
  std::string branches;  // two characters a level: "├ ", "└ ", "│ " or "  "
  FunctionId function;   // none for a row that sums up `hidden` siblings
  std::size_t hidden = 0;
  Tally self;
  Tally total;
  bool has_all_of_parent = false;
  bool cut = false;              // it has children, and none of them is shown
  NodeId node;                   // of a row that sums up, the first of the siblings
  bool opens_by_itself = false;  // it is open by default
};

// The user's changes to an outline. Hidden nodes have no effect, except `kept`.
struct OutlineChoices {
  std::unordered_set<NodeId> folded;
  std::unordered_set<NodeId> unfolded;  // each opens along its own heavy paths
  std::unordered_set<NodeId> widened;   // all their children are shown
  NodeId kept;                          // gets a row, unless it is in a fold
  std::size_t rows_below = 0;           // extra rows for the last row's children, where they displace nothing
};

struct OutlineLimits {
  double min_share = 0;  // of the root's total; lighter siblings are summed up in one row
  std::size_t max_rows = 1000;
};

// If rows run out, heavy nodes near the root come first, so that one long chain cannot take them all.
std::vector<OutlineRow> outline(const CallTree& tree, OutlineLimits limits,
                                const OutlineChoices& choices = {});

}  // namespace rsvp
