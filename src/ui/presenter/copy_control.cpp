#include <algorithm>
#include <utility>

#include "analysis/wording/wording.h"
#include "ui/flame/flame_view.h"
#include "ui/presenter/control.h"

namespace rsvp::ui {

namespace {

// The path from the selected function to the tree's cursor.
std::vector<FunctionId> path_to_cursor(const View& view) {
  std::vector<FunctionId> way;
  const std::vector<TreeRow>& rows = view.detail->tree(view.state.outgoing).rows;
  if (view.state.tree_has_focus() && !rows.empty()) {
    for (std::optional row = view.detail->cursor; row; row = rows[*row].parent) {
      if (rows[*row].function) way.push_back(rows[*row].function);
    }
  }
  way.push_back(view.detail->function);
  std::ranges::reverse(way);
  return way;
}

NodeId heaviest_call(const CallTree& tree, const std::vector<FunctionId>& innermost_first,
                     Tally CallNode::* weight) {
  NodeId heaviest;
  for (std::size_t i = 1; i < tree.nodes.size(); ++i) {
    if (heaviest && (tree.nodes[i].*weight).weight <= (tree[heaviest].*weight).weight) continue;
    NodeId node = NodeId::at(i);
    const auto follows = [&](FunctionId function) {
      return node && tree[std::exchange(node, tree[node].parent)].function == function;
    };
    if (std::ranges::all_of(innermost_first, follows)) heaviest = NodeId::at(i);
  }
  return heaviest;
}

// Innermost first.
std::vector<FunctionId> stack_at_cursor(const View& view) {
  std::vector<FunctionId> way = view.flame ? view.flame->selected : path_to_cursor(view);
  const bool leads_to_callees = view.flame ? !view.state.flame.bottom_up : view.state.outgoing;
  if (leads_to_callees) std::ranges::reverse(way);
  if (view.flame && leads_to_callees) return way;

  const bool by_total =
      !view.flame && (leads_to_callees || view.detail->callers_of_total || view.detail->self == Tally{});
  const CallTree& tree = view.profile->profile.tree;
  std::vector<FunctionId> stack;
  for (NodeId node = heaviest_call(tree, way, by_total ? &CallNode::total : &CallNode::self);
       node && tree[node].function; node = tree[node].parent) {
    stack.push_back(tree[node].function);
  }
  return stack;
}

}  // namespace

Reply control_copying(const Input& input, const View& view) {
  if (!input.is(Command::CopyName) && !input.is(Command::CopyStack)) return std::nullopt;
  if (view.flame ? view.flame->selected.empty() : !view.detail->function)
    return notice("no function is selected");
  const Snapshot& snapshot = *view.profile->snapshot;
  if (input.is(Command::CopyName)) {
    const Function& function =
        snapshot[view.flame ? view.flame->selected.back() : path_to_cursor(view).back()];
    return Outcome{.notice = "copied the full name of " + function.name, .copied = function.full_name};
  }
  const std::vector<FunctionId> stack = stack_at_cursor(view);
  if (stack.empty()) return notice("no sample in view has that function");
  Outcome outcome = notice("copied a stack of " + counted(stack.size(), "function"));
  for (const FunctionId function : stack) outcome.copied += snapshot[function].full_name + '\n';
  return outcome;
}

}  // namespace rsvp::ui
