#include "ui/controls/copy_control.h"

#include <algorithm>
#include <utility>

#include "analysis/wording.h"

namespace rsvp::ui {

namespace {

// The selected function, and the way from it to the tree's cursor.
std::vector<FunctionId> way_to_cursor(const View& view) {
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
    if (heaviest && (tree.nodes[i].*weight).time <= (tree[heaviest].*weight).time) continue;
    NodeId node = NodeId::at(i);
    const auto follows = [&](FunctionId function) {
      return node && tree[std::exchange(node, tree[node].parent)].function == function;
    };
    if (std::ranges::all_of(innermost_first, follows)) heaviest = NodeId::at(i);
  }
  return heaviest;
}

Outcome copy_stack(const View& view) {
  const CallTree& tree = view.profile->profile.tree;
  std::vector<FunctionId> way = way_to_cursor(view);
  if (view.state.outgoing) std::ranges::reverse(way);
  const bool by_total = view.state.outgoing || view.detail->callers_of_total || view.detail->self == Tally{};
  std::string text;
  std::size_t depth = 0;
  for (NodeId node = heaviest_call(tree, way, by_total ? &CallNode::total : &CallNode::self);
       node && tree[node].function; node = tree[node].parent, ++depth) {
    text += (*view.profile->snapshot)[tree[node].function].full_name + '\n';
  }
  if (depth == 0) return tell("it is on no stack in view");
  return {.notice = "copied its heaviest stack: " + counted(depth, "function"), .copied = text};
}

}  // namespace

Reply control_copying(const Input& input, const View& view) {
  if (!input.is(Command::CopyName) && !input.is(Command::CopyStack)) return std::nullopt;
  if (!view.detail->function) return tell("no function is selected");
  if (input.is(Command::CopyStack)) return copy_stack(view);
  const Function& function = (*view.profile->snapshot)[way_to_cursor(view).back()];
  return Outcome{.notice = "copied the full name of " + function.name, .copied = function.full_name};
}

}  // namespace rsvp::ui
