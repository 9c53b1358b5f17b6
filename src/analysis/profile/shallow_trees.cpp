#include "analysis/profile/shallow_trees.h"

#include <utility>

namespace rsvp {
namespace {

// A group of samples, with its position in the profile's tree and in the new tree.
struct Cursor {
  NodeId source;
  NodeId reached;
  Tally tally;
};

// Builds breadth first, so that a node's total is known before its children are made. `go_on` calls back with
// each source node that a cursor's samples move to next, and with their tally.
template <class GoOn>
CallTree grow_by_levels(const CallTree& all, FunctionId function, const std::vector<NodeId>& calls,
                        Tally CallNode::* weight, OutlineLimits limits, GoOn go_on) {
  CallTreeBuilder builder(function);
  std::vector<Tally> totals(1);
  std::vector<Cursor> level;
  level.reserve(calls.size());
  for (const NodeId call : calls) {
    level.push_back({call, CallTree::kRoot, all[call].*weight});
    totals.front() += level.back().tally;
  }
  for (std::size_t depth = 0; !level.empty(); ++depth) {
    for (const Cursor& cursor : std::exchange(level, {})) {
      const double share = totals[cursor.reached.value].share_of(totals.front());
      const bool is_last = depth > 0 && (depth >= limits.max_rows || share < limits.min_share);
      Tally staying = cursor.tally;
      go_on(cursor, [&](NodeId source, const Tally& tally) {
        staying = staying - tally;
        const NodeId child = builder.child(cursor.reached, is_last ? kTrimmedFunction : all[source].function);
        if (is_last) return builder.add_self(child, tally);
        if (child.value >= totals.size()) totals.resize(child.value + std::size_t{1});
        totals[child.value] += tally;
        level.push_back({source, child, tally});
      });
      builder.add_self(cursor.reached, staying);
    }
  }
  return std::move(builder).finish();
}

}  // namespace

CallTree shallow_incoming_tree(const CallTree& all, FunctionId function, OutlineLimits limits) {
  const auto to_caller = [&](const Cursor& cursor, const auto& go_to) {
    const NodeId caller = all[cursor.source].parent;
    if (caller != CallTree::kRoot) go_to(caller, cursor.tally);
  };
  return grow_by_levels(all, function, calls_with_own_time(all, function), &CallNode::self, limits,
                        to_caller);
}

CallTree shallow_outgoing_tree(const CallTree& all, FunctionId function, OutlineLimits limits) {
  const auto to_callees = [&](const Cursor& cursor, const auto& go_to) {
    for (NodeId callee = all[cursor.source].first_child; callee; callee = all[callee].next_sibling)
      go_to(callee, all[callee].total);
  };
  return grow_by_levels(all, function, outermost_calls(all, function), &CallNode::total, limits, to_callees);
}

}  // namespace rsvp
