#include "ui/trees/detail_view.h"

#include <algorithm>
#include <unordered_map>

namespace rsvp::ui {

namespace {

constexpr double kLeastTreeShare = 0.001;
constexpr std::size_t kRowsBelowPanel = 200;
constexpr std::size_t kRowsBetweenTrees = 2;

// With no function, it stands for the row that sums up lighter children.
PathKey key_below(PathKey parent, FunctionId function) {
  const PathKey mixed = (parent + function.value + 1) * 0x9e3779b97f4a7c15ULL;
  return mixed ^ (mixed >> 29U);
}

std::vector<PathKey> path_keys(const CallTree& tree, bool outgoing) {
  std::vector<PathKey> keys;
  keys.reserve(tree.nodes.size());
  const PathKey side = outgoing ? PathKey{1} << 40U : PathKey{1} << 41U;
  for (const CallNode& node : tree.nodes)
    keys.push_back(key_below(node.parent ? keys[node.parent.value] : side, node.function));
  return keys;
}

OutlineChoices choices_in(const std::vector<PathKey>& keys, const TreeState& state, bool has_cursor) {
  OutlineChoices choices{.rows_below = kRowsBelowPanel};
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (has_cursor && keys[i] == state.cursor.key) choices.kept = NodeId::at(i);
    if (state.folds.contains(key_below(keys[i], {}))) choices.widened.insert(NodeId::at(i));
    if (const auto fold = state.folds.find(keys[i]); fold != state.folds.end()) {
      (fold->second == Fold::Folded ? choices.folded : choices.unfolded).insert(NodeId::at(i));
    }
  }
  return choices;
}

using TreeMaker = CallTree (*)(const CallTree& all, FunctionId function);

TreeView make_tree_view(TreeMaker make, const ProfileView& profile, FunctionId function,
                        const ViewState& state) {
  const bool outgoing = make == outgoing_tree;
  const CallTree tree = make(profile.profile.tree, function);
  std::vector<Change> changes;
  if (const auto& comparison = profile.comparison) {
    changes = comparison->node_changes(make(comparison->baseline_tree, function), tree);
  }
  const std::vector<PathKey> keys = path_keys(tree, outgoing);
  std::size_t space = state.viewport.detail_rows;
  if (state.trees.both) space = (space - std::min(space, kRowsBetweenTrees)) / 2;
  TreeView view{.whole = tree.root().total};
  std::unordered_map<NodeId, std::size_t> row_of_node;
  OutlineChoices choices = choices_in(keys, state.trees, state.tree_has_focus());
  // Keep one row even if all are below the threshold, so that the tree does not look empty.
  if (!choices.kept) choices.kept = tree.root().first_child;
  for (OutlineRow& line : outline(tree, {kLeastTreeShare, std::max<std::size_t>(space, 2)}, choices)) {
    const CallNode& node = tree[line.node];
    row_of_node[line.node] = view.rows.size();
    TreeRow& row = view.rows.emplace_back(TreeRow{std::move(line)});
    row.key = key_below(keys[node.parent.value], row.function);
    row.has_children = row.function && node.first_child;
    if (row.function && profile.comparison) row.change = changes[row.node.value];
    if (node.parent != CallTree::kRoot) row.parent = row_of_node.at(node.parent);
  }
  return view;
}

// In a new tree it starts at the top.
std::size_t cursor_row(const TreeView& tree, const TreeCursor& cursor) {
  const auto found = std::ranges::find(tree.rows, cursor.key, &TreeRow::key);
  if (found != tree.rows.end()) return static_cast<std::size_t>(found - tree.rows.begin());
  return std::min(cursor.row, std::max<std::size_t>(tree.rows.size(), 1) - 1);
}

}  // namespace

DetailView make_detail_view(const ProfileView& view, const ViewState& state) {
  DetailView detail{.row = selected_row(view.rows, state)};
  if (!view.rows.empty()) detail.function = view.rows[detail.row].function;
  if (state.selected.value < view.snapshot->functions.size()) detail.function = state.selected;
  if (!detail.function) return detail;
  const Profile& profile = view.profile;
  const auto tally = std::ranges::find(profile.functions, detail.function, &FunctionTally::function);
  if (tally != profile.functions.end()) {
    detail.self = tally->self;
    detail.total = tally->total;
    detail.merged_in = tally->merged_in;
  }
  if (state.code.is_open() || state.flame.is_open) return detail;

  const TreeState& trees = state.trees;
  const bool was_entered = !trees.trail.empty() && trees.trail.back().to == detail.function;
  detail.callers_of_total = trees.both || was_entered || view.order == Order::Total || detail.self == Tally{};
  if (trees.both || !state.outgoing) {
    detail.callers = make_tree_view(detail.callers_of_total ? incoming_tree_of_total : incoming_tree, view,
                                    detail.function, state);
  }
  if (trees.both || state.outgoing)
    detail.callees = make_tree_view(outgoing_tree, view, detail.function, state);
  detail.cursor = cursor_row(detail.tree(state.outgoing), trees.cursor);
  return detail;
}

}  // namespace rsvp::ui
