#include "ui/views/threads_page_view.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/selection.h"
#include "ui/phrase.h"
#include "ui/views/timeline_view.h"

namespace rsvp::ui {
namespace {

Profile unfiltered_tallies(const ProfileView& view) {
  if (!filters_threads(view.query)) return {.total = view.profile.total, .threads = view.profile.threads};
  Query query = view.query;
  clear_thread_filter(query);
  Profile profile;
  select_time(*view.snapshot, query, profile);
  return profile;
}

}  // namespace

std::size_t ThreadsPageView::row_of(ThreadId thread) const {
  const auto row = std::ranges::find(rows, thread, [](const ThreadsPageRow& each) { return each.slot.id; });
  return row == rows.end() ? 0 : static_cast<std::size_t>(row - rows.begin());
}

bool filters_threads(const Query& query) {
  return query.only_thread || !query.threads.empty() || !query.excluded_threads.empty();
}

void clear_thread_filter(Query& query) {
  query.only_thread = {};
  query.threads.clear();
  query.excluded_threads.clear();
}

bool is_last_to_undo(const ViewState& state) {
  return state.page == Page::Overview && state.list_has_focus() && !is_scoped(state.query) &&
         state.timeline.is_at_rest() && state.search.empty();
}

std::shared_ptr<const ThreadsPageView> make_threads_page_view(const View& view) {
  if (view.state.page != Page::Threads) return nullptr;
  const Snapshot& snapshot = *view.profile->snapshot;
  const Query& query = view.state.query;
  const Profile all = unfiltered_tallies(*view.profile);
  std::unordered_map<ThreadId, Tally> tallies;
  for (const ThreadTally& counted : all.threads) tallies[counted.thread] = counted.tally;
  std::unordered_map<ThreadId, const ThreadSlot*> in_range;
  if (view.timeline->slots) {
    for (const ThreadSlot& slot : *view.timeline->slots) in_range[slot.id] = &slot;
  }

  ThreadsPageView page{.total = all.total};
  for (const Thread& thread : snapshot.threads) {
    ThreadsPageRow& row =
        page.rows.emplace_back(ThreadsPageRow{{}, thread.tid, tallies[thread.id], includes(query, thread)});
    if (!view.timeline->slots) {
      row.slot = slot_for(snapshot, thread);
    } else if (const auto ran = in_range.find(thread.id); ran != in_range.end()) {
      row.slot = *ran->second;
    } else {
      row.slot = {.id = thread.id, .name = thread.name, .is_past = true};
    }
    page.name_columns = std::max(page.name_columns, columns_of(thread.name));
    if (!row.is_included) continue;
    ++page.included;
    page.included_total += row.tally;
  }
  std::ranges::stable_sort(page.rows, {}, [](const ThreadsPageRow& row) {
    return std::pair(-row.tally.time, row.slot.state == ThreadState::Ended);
  });
  return std::make_shared<const ThreadsPageView>(std::move(page));
}

}  // namespace rsvp::ui
