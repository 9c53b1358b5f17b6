#include "ui/threads/threads_page_view.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/profile/selection.h"
#include "base/flat_index.h"
#include "ui/timeline/timeline_view.h"
#include "ui/toolkit/phrase.h"

namespace rsvp::ui {
namespace {

constexpr int kTrackBins = 225;

using Tracks = std::unordered_map<ThreadId, std::vector<float>>;

// Reuses the previous page's figures if only the thread filter has changed.
Profile unfiltered_tallies(const ProfileView& view, const Query& unfiltered, const ThreadsPageView* before) {
  if (!filters_threads(view.query)) return {.total = view.profile.total, .threads = view.profile.threads};
  Profile profile;
  if (before == nullptr || before->snapshot != view.snapshot || before->unfiltered != unfiltered) {
    select_time(*view.snapshot, unfiltered, profile);
    return profile;
  }
  profile.total = before->total;
  for (const ThreadsPageRow& row : before->rows) profile.threads.push_back({row.slot.id, row.tally});
  return profile;
}

// The bins keep their place in time, so that the tracks do not shimmer as the axis moves.
Tracks thread_tracks(const Snapshot& snapshot, const TimeRange& first_bin) {
  Tracks tracks;
  FlatIndex<float*> quick_tracks;
  const auto& samples = snapshot.cpu.recent;
  const Duration length = first_bin.length();
  const float share_per_tick = 1 / static_cast<float>(length.count());
  std::size_t begin = first_after(samples, first_bin.after);
  for (int bin = 0; bin <= kTrackBins; ++bin) {
    const std::size_t end = first_after(samples, first_bin.until + bin * length);
    samples.visit_backwards(std::exchange(begin, end), end, [&](const StoredSample& sample) {
      float* track = quick_tracks.find_or_insert(sample.thread.value, [&] {
        return tracks.try_emplace(sample.thread, kTrackBins + 1).first->second.data();
      });
      track[bin] += static_cast<float>(sample.weight.count()) * share_per_tick;
      return true;
    });
  }
  return tracks;
}

// Tracks do not depend on the query, so they are reused while the samples and the axis are the same.
Tracks tracks_for(const ThreadsPageView& page, const ThreadsPageView* before) {
  if (before == nullptr || before->snapshot != page.snapshot || before->tracked != page.tracked ||
      before->first_bin != page.first_bin)
    return thread_tracks(*page.tracked, page.first_bin);
  Tracks tracks;
  for (const ThreadsPageRow& row : before->rows) tracks[row.slot.id] = row.track;
  return tracks;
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
  return state.page == Page::Overview && state.list_has_focus() && !state.code.is_open() &&
         !is_scoped(state.query) && state.timeline.is_default() && state.search.empty();
}

std::shared_ptr<const ThreadsPageView> make_threads_page_view(const View& view) {
  if (view.state.page != Page::Threads) return nullptr;
  const Snapshot& snapshot = *view.profile->snapshot;
  const Query& query = view.state.query;
  Query unfiltered = view.profile->query;
  clear_thread_filter(unfiltered);
  const Profile all = unfiltered_tallies(*view.profile, unfiltered, view.threads_page.get());
  std::unordered_map<ThreadId, Tally> tallies;
  for (const ThreadTally& counted : all.threads) tallies[counted.thread] = counted.tally;
  std::unordered_map<ThreadId, const ThreadSlot*> in_range;
  if (view.timeline->slots) {
    for (const ThreadSlot& slot : *view.timeline->slots) in_range[slot.id] = &slot;
  }

  const TimeRange& axis = view.timeline->axis;
  ThreadsPageView page{.snapshot = view.profile->snapshot,
                       .unfiltered = std::move(unfiltered),
                       .total = all.total,
                       .tracked = view.snapshot,
                       .first_bin = step_at(*view.snapshot, axis.after, axis.length() / kTrackBins)};
  Tracks tracks = tracks_for(page, view.threads_page.get());
  for (const Thread& thread : snapshot.threads) {
    if (query.filters_processes() && !includes(query, snapshot.process_of(thread))) continue;
    ThreadsPageRow& row = page.rows.emplace_back(
        ThreadsPageRow{{}, thread.tid, tallies[thread.id], includes(snapshot, query, thread)});
    if (auto track = tracks.extract(thread.id)) row.track = std::move(track.mapped());
    if (!view.timeline->slots) {
      row.slot = slot_for(snapshot, thread);
    } else if (const auto ran = in_range.find(thread.id); ran != in_range.end()) {
      row.slot = *ran->second;
    } else {
      row.slot = {.id = thread.id, .name = thread.name, .is_past = true};
    }
    page.name_columns = std::max(page.name_columns, columns_of(thread.name));
    page.all += thread.pooled;
    if (!row.is_included) continue;
    page.included += thread.pooled;
    page.included_total += row.tally;
  }
  std::ranges::stable_sort(page.rows, {}, [](const ThreadsPageRow& row) {
    return std::pair(-row.tally.weight, row.slot.state == ThreadState::Ended);
  });
  return std::make_shared<const ThreadsPageView>(std::move(page));
}

}  // namespace rsvp::ui
