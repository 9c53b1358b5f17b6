#include <algorithm>

#include "ui/presenter/control.h"

namespace rsvp::ui {

namespace {

constexpr std::size_t kLongestTrail = 200;

Outcome put_cursor(const TreeView& tree, std::size_t row, ViewState& state) {
  if (row < tree.rows.size()) state.trees.cursor = {tree.rows[row].key, row};
  return {Renew::Detail};
}

// Where both trees are shown, it passes from the end of one into the other.
Outcome move_cursor(std::ptrdiff_t by, const DetailView& detail, ViewState& state) {
  const std::size_t callers = detail.callers.rows.size();
  const std::size_t rows = callers + detail.callees.rows.size();
  if (rows == 0) return {};
  const std::size_t row = moved_row((state.outgoing ? callers : 0) + detail.cursor, by, rows);
  state.outgoing = row >= callers;
  return put_cursor(detail.tree(state.outgoing), state.outgoing ? row - callers : row, state);
}

bool is_unfolded(const TreeRow& row) {
  return row.has_children && !row.cut;
}

Outcome toggle_fold(const TreeRow& row, ViewState& state) {
  std::map<PathKey, Fold>& folds = state.trees.folds;
  if (is_unfolded(row)) {
    folds[row.key] = Fold::Folded;
  } else if (row.opens_by_itself) {
    folds.erase(row.key);
  } else if (row.cut || !row.function) {
    folds[row.key] = Fold::Unfolded;
  }
  return {Renew::Detail};
}

Outcome go_to(const TreeRow& row, const View& view, ViewState& state) {
  if (!row.function) return toggle_fold(row, state);
  std::vector<Visit>& trail = state.trees.trail;
  if (trail.size() == kLongestTrail) trail.erase(trail.begin());
  trail.push_back({view.detail->function, row.function, state.outgoing, state.trees.cursor});
  state.selected = row.function;
  state.trees.cursor = {};
  return {Renew::Profile};
}

Outcome retrace(ViewState& state) {
  if (state.trees.trail.empty()) return notice("there is no earlier function to go back to");
  const Visit visit = state.trees.trail.back();
  state.trees.trail.pop_back();
  state.selected = visit.from;
  state.outgoing = visit.outgoing;
  state.trees.cursor = visit.cursor;
  return {Renew::Profile};
}

Outcome click_node(const Pointed& pointed, const View& view, ViewState& state) {
  const bool outgoing = pointed.spot.extent == 1;
  const TreeView& tree = view.detail->tree(outgoing);
  const auto row = std::ranges::find(tree.rows, static_cast<PathKey>(pointed.spot.id), &TreeRow::key);
  if (row == tree.rows.end()) return {};
  state.focus = Focus::Detail;
  state.outgoing = outgoing;
  put_cursor(tree, static_cast<std::size_t>(row - tree.rows.begin()), state);
  if (pointed.spot.kind == FoldSpot || pointed.gesture == Gesture::RightClick || !row->function)
    return toggle_fold(*row, state);
  return pointed.gesture == Gesture::DoubleClick ? go_to(*row, view, state) : Outcome{Renew::Detail};
}

Reply act_at_cursor(const Input& input, const View& view, ViewState& state) {
  const DetailView& detail = *view.detail;
  if (const auto rows = rows_moved(input, state.viewport.detail_rows))
    return move_cursor(*rows, detail, state);
  if (!input.is(Command::Left) && !input.is(Command::Right) && !input.is(Command::Enter)) return std::nullopt;
  const TreeView& tree = detail.tree(state.outgoing);
  if (tree.rows.empty()) return Outcome{};
  const TreeRow& row = tree.rows[detail.cursor];
  put_cursor(tree, detail.cursor, state);
  if (input.is(Command::Enter)) return go_to(row, view, state);
  if (input.is(Command::Left))
    return is_unfolded(row) ? toggle_fold(row, state)
                            : put_cursor(tree, row.parent.value_or(detail.cursor), state);
  return is_unfolded(row) ? put_cursor(tree, detail.cursor + 1, state) : toggle_fold(row, state);
}

}  // namespace

Reply control_trees(const Input& input, const View& view, ViewState& state) {
  if (const Pointed* pointed = input.at(Part::Tree)) return click_node(*pointed, view, state);
  if (input.is(Command::Return) && !state.flame.is_open) return retrace(state);
  // Once another function has been chosen, the trail is no longer what led here.
  const std::vector<Visit>& trail = state.trees.trail;
  if (input.is(Command::Back) && state.tree_has_focus() && !trail.empty() &&
      trail.back().to == view.detail->function)
    return retrace(state);
  if (input.is(Command::ToggleDirection)) {
    state.outgoing = !state.outgoing;
    state.trees.both = false;
  } else if (input.is(Command::ToggleBothTrees)) {
    state.trees.both = !state.trees.both || state.code.is_open();
  } else {
    return state.tree_has_focus() ? act_at_cursor(input, view, state) : std::nullopt;
  }
  state.trees.cursor = {};
  state.code.close();
  return Outcome{Renew::Detail};
}

}  // namespace rsvp::ui
