#pragma once

#include <utility>
#include <vector>

#include "analysis/profile/call_tree.h"

namespace rsvp {

// A call tree turned over: the root's children are the functions with own time, and below each are its
// callers.
struct BottomUpTree {
  CallTree tree;              // where it is cut, a node's total exceeds its own tally and its children's
  std::vector<Tally> before;  // by NodeId: the baseline's total for the same path
};

// A node, ordered by how much it deserves to be drawn. Depth discounts weight, so that a few deep recursions
// cannot use up a limit on nodes.
struct RankedNode {
  NodeId node;
  unsigned depth = 0;
  double priority = 0;

  static RankedNode of(const CallTree& tree, NodeId node, unsigned depth);
  bool operator<(const RankedNode& other) const {
    return std::pair(priority, other.node) < std::pair(other.priority, node);
  }
};

// Turned over in full, a tree can grow with the square of its depth. So only the `most_nodes` of the highest
// priority get their callers. `baseline` may be null.
BottomUpTree bottom_up_tree(const CallTree& top_down, const CallTree* baseline, std::size_t most_nodes);

}  // namespace rsvp
