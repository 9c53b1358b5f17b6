#include "ui/lanes/lane_order.h"

#include <algorithm>
#include <bit>
#include <set>
#include <unordered_map>

#include "ui/functions/search.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

constexpr int kBriefLivesInAxis = 8;

// The least comes first.
struct LaneRank {
  bool is_off_search = true;
  bool draws_no_frames = true;
  bool is_off_path = true;
  bool is_idle = true;
  int lightness = 0;

  auto operator<=>(const LaneRank&) const = default;
};

int lightness_of(Duration cpu_time) {
  return -static_cast<int>(
      std::bit_width(static_cast<std::uint64_t>(cpu_time / std::chrono::milliseconds(10))));
}

bool waits_throughout(const Timeline& timeline, const TimeRange& range) {
  const auto index = timeline.index_before(range.after);
  return index && timeline.entries[*index].sched_state.activity == Activity::Waiting &&
         timeline.end_of(*index) >= range.until;
}

std::set<ThreadId> threads_on_path(const View& view) {
  std::set<ThreadId> threads;
  if (const std::optional<PathView>& path = view.page->path) {
    for (const std::size_t step : path->notable_steps) threads.insert(path->episode->path[step].thread);
  }
  if (const auto& slice = view.state.lanes.slice; slice && slice->woken)
    threads.insert({slice->thread, slice->woken->thread});
  return threads;
}

}  // namespace

std::vector<LaneEntry> ordered_lanes(const View& view, const SegmentSource& source,
                                     std::size_t most_in_sight) {
  const Snapshot& snapshot = source.snapshot();
  const ViewState& state = view.state;
  const TimeRange& axis = view.timeline->axis;
  const std::set<ThreadId> on_path = threads_on_path(view);
  const auto& frames = view.snapshot->frames.recent;

  struct Ranked {
    LaneEntry entry;
    LaneRank rank;
    Duration cpu_time;
  };
  std::vector<Ranked> threads;
  std::vector<LaneEntry> lanes;
  for (const Thread& thread : snapshot.threads) {
    const bool is_pinned = std::ranges::count(state.lanes.pinned, thread.id) > 0;
    const bool is_selected = state.lanes.slice && state.lanes.slice->thread == thread.id;
    if (!thread.tid || !(is_selected || includes(snapshot, state.query, thread))) continue;
    if (!is_pinned && !source.life_of(thread).overlaps(axis)) continue;
    const LaneEntry entry{.thread = thread.id,
                          .process = thread.process,
                          .is_idle = waits_throughout(source.timelines().of(thread.id), axis),
                          .is_brief = source.life_of(thread).length() < axis.length() / kBriefLivesInAxis};
    if (is_pinned) {
      lanes.push_back(entry);
      continue;
    }
    const bool is_found =
        !state.search.empty() && has_words(thread.name, snapshot.process_of(thread).name, state.search);
    threads.push_back({entry,
                       {!is_found, frames.empty() || frames.back().thread != thread.id,
                        !on_path.contains(thread.id), entry.is_idle, lightness_of(thread.sampled_time)},
                       thread.sampled_time});
  }

  struct Group {
    LaneRank rank;
    Duration cpu_time{};
    std::size_t threads = 0;
  };
  std::unordered_map<ProcessId, Group> groups;
  for (Ranked& thread : threads) {
    thread.rank.is_idle = thread.rank.is_idle && threads.size() > most_in_sight;
    Group& group = groups[thread.entry.process];
    group = {std::min(group.rank, thread.rank), group.cpu_time + thread.cpu_time, group.threads + 1};
    group.rank.lightness = lightness_of(group.cpu_time);
  }
  std::vector<std::tuple<LaneRank, ProcessId, LaneRank, std::size_t>> order;
  order.reserve(threads.size());
  for (std::size_t i = 0; i < threads.size(); ++i)
    order.emplace_back(groups[threads[i].entry.process].rank, threads[i].entry.process, threads[i].rank, i);
  std::ranges::sort(order);

  ProcessId above;
  for (const auto& [group_rank, process, rank, index] : order) {
    LaneEntry entry = threads[index].entry;
    const std::size_t count = groups[process].threads;
    entry.has_heading = snapshot.has_several_processes() && count > 1;
    if (std::exchange(above, process) != process && entry.has_heading)
      lanes.push_back({.process = process, .threads = count});
    if (!entry.has_heading || !state.lanes.folded_processes.contains(process)) lanes.push_back(entry);
  }
  return lanes;
}

}  // namespace rsvp::ui
