#include <algorithm>

#include "ui/presenter/control.h"
#include "ui/threads/threads_page_view.h"

namespace rsvp::ui {
namespace {

// The other thread filters are kept, and apply again when this is undone.
Outcome toggle_alone(ThreadId thread, ViewState& state) {
  state.query.only_thread = state.query.only_thread == thread ? ThreadId{} : thread;
  state.selected = {};
  return {Renew::Profile};
}

Outcome toggle_included(ThreadId id, const Snapshot& snapshot, Query& query) {
  const std::optional<std::size_t> index = snapshot.index_of(id);
  if (!index) return {};
  const auto name_in_query = [&](const Thread& named) {
    if (!includes(snapshot, {.threads = query.threads}, named) || query.threads.empty())
      query.threads.push_back(named.tid ? std::to_string(named.tid.value) : named.name);
  };
  const Thread& thread = snapshot.threads[*index];
  if (query.only_thread == id) return notice("that is the only thread in the profile");
  if (query.only_thread) {
    // Threads that start later stay out, as they did.
    const std::optional<std::size_t> alone = snapshot.index_of(query.only_thread);
    clear_thread_filter(query);
    if (alone) name_in_query(snapshot.threads[*alone]);
    name_in_query(thread);
  } else if (includes(snapshot, query, thread)) {
    query.excluded_threads.push_back(id);
  } else {
    std::erase(query.excluded_threads, id);
    if (!query.threads.empty()) name_in_query(thread);
  }
  return {Renew::Profile};
}

Outcome point_at_thread(const Pointed& pointed, const View& view, ViewState& state) {
  const ThreadId thread = ThreadId::at(static_cast<std::size_t>(pointed.spot.id));
  const auto spot = static_cast<ThreadSpot>(pointed.spot.kind);
  state.selected_thread = thread;
  if (spot != ThreadSpot::Slot) state.focus = Focus::Page;
  if (spot == ThreadSpot::Tick || pointed.gesture == Gesture::RightClick || pointed.control)
    return toggle_included(thread, *view.snapshot, state.query);
  if (pointed.gesture == (spot == ThreadSpot::Slot ? Gesture::Click : Gesture::DoubleClick))
    return toggle_alone(thread, state);
  return {};
}

Outcome show_all_threads(Query& query) {
  clear_thread_filter(query);
  return {Renew::Profile};
}

}  // namespace

Reply control_threads_page(const Input& input, const View& view, ViewState& state) {
  if (const Pointed* pointed = input.at(Part::Threads)) return point_at_thread(*pointed, view, state);
  if (input.is(Command::Back) && filters_threads(state.query) && is_last_to_undo(state))
    return show_all_threads(state.query);
  if (!state.page_has_focus() || !view.threads_page) return std::nullopt;
  if (input.is(Command::Back) && state.search.empty()) {
    // The pick and the range are kept, since threads are chosen for their sake.
    state.page = Page::Overview;
    return Outcome{Renew::Profile};
  }
  if (input.is(Command::Return)) return show_all_threads(state.query);
  const std::vector<ThreadsPageRow>& rows = view.threads_page->rows;
  if (rows.empty()) return std::nullopt;

  ThreadId& selected = state.selected_thread;
  const auto select = [&](std::ptrdiff_t by) {
    return selected = rows[moved_row(view.threads_page->row_of(selected), by, rows.size())].slot.id;
  };
  if (input.is(Command::Enter)) return toggle_alone(select(0), state);
  if (input.is(Command::ToggleScene)) return toggle_included(select(0), *view.snapshot, state.query);
  const std::optional<std::ptrdiff_t> moved =
      rows_moved(input, static_cast<std::size_t>(std::max(1, state.viewport.page_rows - 3)));
  if (!moved) return std::nullopt;
  select(*moved);
  return Outcome{};
}

}  // namespace rsvp::ui
