#pragma once

#include <vector>

#include "analysis/profile/tally.h"
#include "base/flat_index.h"
#include "base/row_index.h"
#include "model/ids.h"

namespace rsvp {

using NodeId = Id<struct NodeTag>;

struct CallNode {
  FunctionId function;
  NodeId parent;
  NodeId first_child;  // siblings go from the heaviest to the lightest
  NodeId next_sibling;
  Tally self;   // samples whose path ends here
  Tally total;  // those and all below
};

// A prefix tree of call paths. A parent always precedes its children.
struct CallTree {
  static constexpr NodeId kRoot{0};

  std::vector<CallNode> nodes = std::vector<CallNode>(1);

  const CallNode& operator[](NodeId id) const { return nodes[id.value]; }
  const CallNode& root() const { return nodes.front(); }

  // Depth first, without recursion: a tree is as deep as the target's stacks.
  template <class Enter, class Leave>
  void walk(Enter enter, Leave leave) const {
    for (NodeId node = kRoot; node;) {
      enter(node);
      if ((*this)[node].first_child) {
        node = (*this)[node].first_child;
        continue;
      }
      for (; node && !(*this)[node].next_sibling; node = (*this)[node].parent) leave(node);
      if (node) {
        leave(node);
        node = (*this)[node].next_sibling;
      }
    }
  }
};

class CallTreeBuilder {
 public:
  explicit CallTreeBuilder(FunctionId root = {}) { tree_.nodes.front().function = root; }

  // Unused capacity is never touched and costs no memory, whereas growing would briefly double the size.
  void reserve(std::size_t nodes) { tree_.nodes.reserve(nodes); }
  NodeId child(NodeId parent, FunctionId function);
  void add_self(NodeId node, const Tally& tally) { tree_.nodes[node.value].self += tally; }
  const CallNode& operator[](NodeId id) const { return tree_[id]; }
  CallTree finish() &&;

 private:
  CallTree tree_;
  RowIndex children_;
};

// A call of a function that is already on the path goes back to that node, so a > b > a > c becomes a > c.
// `moved` gets the new node of each old one.
CallTree without_recursion(const CallTree& all, std::vector<NodeId>& moved);

std::vector<NodeId> calls_with_own_time(const CallTree& all, FunctionId function);
// The calls of `function` that are not nested in another call of it.
std::vector<NodeId> outermost_calls(const CallTree& all, FunctionId function);

// Through which callers `function`'s own samples came. The root is the function; children are callers.
CallTree incoming_tree(const CallTree& all, FunctionId function);

// The same for all the samples in and below it. A recursive sample counts once, from the outermost call.
CallTree incoming_tree_of_total(const CallTree& all, FunctionId function);

// What `function` calls. A recursive sample counts once, from the outermost call.
CallTree outgoing_tree(const CallTree& all, FunctionId function);

}  // namespace rsvp
