#include <algorithm>

#include "ui/presenter/control.h"

namespace rsvp::ui {

namespace {

void select(const ListRow& row, ViewState& state) {
  const bool is_function = row.kind == ListRow::Kind::Function;
  state.selected = is_function ? row.function : FunctionId{};
  state.list.selected_key = is_function ? "" : row.key();
}

void follow_top(ViewState& state) {
  state.selected = {};
  state.list.selected_key.clear();
}

void move_selection(std::ptrdiff_t by, const View& view, ViewState& state) {
  const std::vector<ListRow>& rows = view.profile->rows;
  if (rows.empty()) return;
  std::size_t row = moved_row(view.detail->row, by, rows.size());
  if (rows[row].kind == ListRow::Kind::Rule) row = by > 0 ? row + 1 : row - 1;
  select(rows[row], state);
}

// A module folds or unfolds. A function passes the focus to its tree or code.
Outcome open_row(const ListRow& row, ViewState& state) {
  select(row, state);
  if (row.kind == ListRow::Kind::Gone) return notice(row.name + " has samples only in the baseline");
  if (row.kind == ListRow::Kind::Function) {
    state.focus = Focus::Detail;
    return {Renew::Detail};
  }
  state.list.is_unfolded[row.module] = row.unlisted > 0;
  return {Renew::Profile};
}

Outcome click_row(const Pointed& pointed, const View& view, ViewState& state) {
  const std::vector<ListRow>& rows = view.profile->rows;
  state.focus = Focus::List;
  if (pointed.spot.kind == FunctionSpot) {
    state.selected = FunctionId::at(static_cast<std::size_t>(pointed.spot.id));
    if (pointed.gesture == Gesture::DoubleClick) state.focus = Focus::Detail;
    // It may have lost its row since it was drawn.
    return {std::ranges::count(rows, state.selected, &ListRow::function) > 0 ? Renew::Detail
                                                                             : Renew::Profile};
  }
  if (pointed.spot.id >= std::ssize(rows)) return {};
  const ListRow& row = rows[static_cast<std::size_t>(pointed.spot.id)];
  if (row.kind == ListRow::Kind::Module) return open_row(row, state);
  if (row.kind == ListRow::Kind::Gone) select(row, state);
  return {Renew::Detail};
}

Order order_after(Order order, bool has_baseline) {
  if (order == Order::Own) return Order::Total;
  return order == Order::Total && has_baseline ? Order::Change : Order::Own;
}

}  // namespace

Reply control_list(const Input& input, const View& view, ViewState& state) {
  if (const Pointed* pointed = input.at(Part::List)) return click_row(*pointed, view, state);
  if (const auto rows = rows_moved(input, state.viewport.list_rows)) {
    if (input.is(Command::FollowTop)) {
      follow_top(state);
    } else {
      move_selection(*rows, view, state);
    }
    return Outcome{Renew::Detail};
  }
  if (input.is(Command::NextMatch) || input.is(Command::PreviousMatch)) {
    move_selection(input.is(Command::NextMatch) ? 1 : -1, view, state);
    return Outcome{Renew::Detail};
  }
  if (input.is(Command::Enter) && state.list_has_focus() && !view.profile->rows.empty()) {
    return open_row(view.profile->rows[view.detail->row], state);
  }

  if (const Typed* typed = input.typed()) {
    state.search = typed->text;
    state.focus = Focus::List;
    if (!state.search.empty()) follow_top(state);
  } else if (input.is(Command::Back) && !state.search.empty()) {
    // What was found stays selected.
    if (!view.profile->rows.empty()) select(view.profile->rows[view.detail->row], state);
    state.search.clear();
  } else if (input.is(Command::NextOrder)) {
    state.list.order = order_after(view.profile->order, state.baseline != nullptr);
  } else if (input.is(Command::TogglePerFrame)) {
    if (!state.list.per_frame && !view.snapshot->frames.source) return notice("no frame has been seen");
    state.list.per_frame = !state.list.per_frame;
  } else if (input.is(Command::GroupByModule)) {
    state.list.by_module = !state.list.by_module;
  } else {
    return std::nullopt;
  }
  return Outcome{Renew::Profile};
}

}  // namespace rsvp::ui
