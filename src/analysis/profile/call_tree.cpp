#include "analysis/profile/call_tree.h"

#include <algorithm>

namespace rsvp {
namespace {

CallTree callers_of(const CallTree& all, FunctionId function, const std::vector<NodeId>& calls,
                    Tally CallNode::* weight) {
  // Recursion 2,000 deep with samples at every depth would otherwise take millions of steps.
  constexpr std::size_t kMaxSteps = 2'000'000;
  constexpr std::size_t kMinDepth = 64;
  const std::size_t max_depth = std::max(kMinDepth, kMaxSteps / (calls.size() + 1));

  CallTreeBuilder builder(function);
  for (const NodeId call : calls) {
    NodeId reversed = CallTree::kRoot;
    std::size_t depth = 0;
    for (NodeId caller = all[call].parent; caller != CallTree::kRoot; caller = all[caller].parent) {
      const bool too_deep = ++depth > max_depth;
      reversed = builder.child(reversed, too_deep ? kTrimmedFunction : all[caller].function);
      if (too_deep) break;
    }
    builder.add_self(reversed, all[call].*weight);
  }
  return std::move(builder).finish();
}

}  // namespace

NodeId CallTreeBuilder::child(NodeId parent, FunctionId function) {
  std::vector<CallNode>& nodes = tree_.nodes;
  const auto key_of = [&](std::uint32_t node) {
    return pair_key(nodes[node].parent.value, nodes[node].function.value);
  };
  const NodeId found{children_.find_or_claim(pair_key(parent.value, function.value), nodes.size(), key_of)};
  if (found.value == nodes.size()) nodes.push_back({.function = function, .parent = parent});
  return found;
}

CallTree CallTreeBuilder::finish() && {
  std::vector<CallNode>& nodes = tree_.nodes;
  for (std::size_t i = nodes.size(); i-- > 0;) {
    CallNode& node = nodes[i];
    node.total += node.self;
    if (!node.parent) continue;
    nodes[node.parent.value].total += node.total;
    node.next_sibling = std::exchange(nodes[node.parent.value].first_child, NodeId::at(i));
  }

  std::vector<NodeId> siblings;
  for (CallNode& parent : nodes) {
    if (!parent.first_child || !tree_[parent.first_child].next_sibling) continue;
    siblings.clear();
    for (NodeId node = parent.first_child; node; node = tree_[node].next_sibling) siblings.push_back(node);
    std::ranges::sort(siblings, {}, [&](NodeId node) {
      return std::pair(tree_[node].total.weight, ~tree_[node].function.value);
    });
    parent.first_child = {};
    for (const NodeId node : siblings)
      nodes[node.value].next_sibling = std::exchange(parent.first_child, node);
  }
  return std::move(tree_);
}

CallTree without_recursion(const CallTree& all, std::vector<NodeId>& moved) {
  CallTreeBuilder builder;
  FlatIndex<NodeId> known;
  moved.assign(all.nodes.size(), CallTree::kRoot);
  for (std::size_t i = 1; i < all.nodes.size(); ++i) {
    const CallNode& node = all.nodes[i];
    const NodeId caller = moved[node.parent.value];
    moved[i] = known.find_or_insert(pair_key(caller.value, node.function.value), [&] {
      NodeId earlier = caller;
      while (earlier && builder[earlier].function != node.function) earlier = builder[earlier].parent;
      return earlier ? earlier : builder.child(caller, node.function);
    });
    builder.add_self(moved[i], node.self);
  }
  return std::move(builder).finish();
}

std::vector<NodeId> calls_with_own_time(const CallTree& all, FunctionId function) {
  std::vector<NodeId> calls;
  for (std::size_t i = 0; i < all.nodes.size(); ++i) {
    const CallNode& node = all.nodes[i];
    if (node.function == function && node.self.weight > 0) calls.push_back(NodeId::at(i));
  }
  return calls;
}

std::vector<NodeId> outermost_calls(const CallTree& all, FunctionId function) {
  std::vector<NodeId> calls;
  std::vector<bool> is_inside(all.nodes.size());
  for (std::size_t i = 1; i < all.nodes.size(); ++i) {
    const CallNode& node = all.nodes[i];
    is_inside[i] = is_inside[node.parent.value] || node.function == function;
    if (is_inside[i] && !is_inside[node.parent.value]) calls.push_back(NodeId::at(i));
  }
  return calls;
}

CallTree incoming_tree(const CallTree& all, FunctionId function) {
  return callers_of(all, function, calls_with_own_time(all, function), &CallNode::self);
}

CallTree incoming_tree_of_total(const CallTree& all, FunctionId function) {
  return callers_of(all, function, outermost_calls(all, function), &CallNode::total);
}

CallTree outgoing_tree(const CallTree& all, FunctionId function) {
  CallTreeBuilder builder(function);
  builder.reserve(all.nodes.size());
  std::vector<NodeId> copy_of(all.nodes.size());
  for (std::size_t i = 1; i < all.nodes.size(); ++i) {
    const CallNode& node = all.nodes[i];
    if (const NodeId parent = copy_of[node.parent.value]) {
      copy_of[i] = builder.child(parent, node.function);
    } else if (node.function == function) {
      copy_of[i] = CallTree::kRoot;
    } else {
      continue;
    }
    builder.add_self(copy_of[i], node.self);
  }
  return std::move(builder).finish();
}

}  // namespace rsvp
