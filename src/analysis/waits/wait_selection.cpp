#include "analysis/waits/wait_selection.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/history/run_detail.h"
#include "analysis/history/time_range.h"
#include "analysis/waits/wait_purpose.h"
#include "base/flat_index.h"

namespace rsvp {
namespace {

constexpr double kParkedShare = 0.95;
constexpr std::size_t kSmallestPool = 3;

Duration share_of_time(Duration time, double share) {
  return std::chrono::round<Duration>(time * share);
}

// How one thread's time was spent.
struct ThreadTime {
  Duration running{};
  Duration unwatched{};
  Duration off_cpu{};
  Duration longest{};  // of the stored waits; each is one interval, or several that ended close together
  std::vector<std::pair<SchedulerState, Duration>> waits;
  FlatIndex<std::size_t> rows;  // of `waits`

  void add(const SchedulerState& sched_state, Duration time) {
    if (sched_state.activity == Activity::Running) {
      running += time;
    } else if (sched_state.activity == Activity::Unknown) {
      unwatched += time;
    } else {
      off_cpu += time;
      longest = std::max(longest, time);
      const auto key = static_cast<std::uint32_t>(sched_state.activity) << 16U |
                       static_cast<std::uint32_t>(sched_state.kind) << 8U |
                       (sched_state.is_estimated ? 1U : 0U);
      const std::size_t row = rows.find_or_insert(pair_key(sched_state.stack.value, key), [&] {
        waits.emplace_back(sched_state, Duration{});
        return waits.size() - 1;
      });
      waits[row].second += time;
    }
  }

  // Assumes that untraced time was off a CPU in the same proportion as traced time, but no more than the part
  // of it that the samples do not account for.
  Duration unwatched_off_cpu(Duration cpu_time) const {
    if (off_cpu <= Duration{}) return {};
    const Duration unsampled = unwatched - std::clamp(cpu_time - running, Duration{}, unwatched);
    return std::min(unsampled, share_of_time(unwatched, to_seconds(off_cpu) / to_seconds(off_cpu + running)));
  }
};

// The share of a stored wait that lies in `range`. It sums many intervals, so this counts them again, unless
// its timeline has dropped them.
double share_within(const StoredWait& wait, const TimeRange& range, const Timeline& timeline) {
  const SchedulerState& summed = wait.sched_state;
  const bool is_borrowed = summed.is_estimated || summed.stack == kNoStack;
  Duration inside{};
  Duration all{};
  for (std::size_t i = timeline.index_before(wait.begin + Duration(1)).value_or(timeline.entries.size());
       i < timeline.entries.size() && timeline.entries[i].time < wait.end; ++i) {
    const Timeline::Entry& entry = timeline.entries[i];
    const SchedulerState& own = entry.sched_state;
    const bool may_have_borrowed = is_borrowed && own.activity == summed.activity && !own.stack;
    if (own != summed && !may_have_borrowed) continue;
    const TimeRange interval{entry.time, timeline.end_of(i)};
    inside += interval.overlap_with(range);
    all += interval.length();
  }
  const TimeRange span{wait.begin, wait.end};
  return all > Duration{} ? to_seconds(inside) / to_seconds(all)
                          : to_seconds(span.overlap_with(range)) / to_seconds(span.length());
}

std::map<ThreadId, ThreadTime> time_by_thread(const Snapshot& snapshot, std::optional<Timestamp> from,
                                              Timestamp until) {
  const TimeRange range{from.value_or(Timestamp::min()), until};
  const Timelines timelines(from && snapshot.detail ? snapshot.detail->timelines : TimelineSlots{});
  std::map<ThreadId, ThreadTime> threads;
  FlatIndex<ThreadTime*> quick_threads;
  for (std::size_t i = snapshot.waits.recent.size(); i-- > 0;) {
    const StoredWait& wait = snapshot.waits.recent[i];
    if (from && wait.end <= *from) break;
    const TimeRange span{wait.begin, wait.end};
    if (!span.overlaps(range)) continue;
    const Duration time =
        range.holds(span) ? wait.time
                          : share_of_time(wait.time, share_within(wait, range, timelines.of(wait.thread)));
    if (time > Duration{})
      quick_threads.find_or_insert(wait.thread.value, [&] { return &threads[wait.thread]; })
          ->add(wait.sched_state, time);
  }
  if (!from) {
    for (const FoldedWaits& waits : snapshot.waits.folded)
      threads[waits.thread].add(waits.sched_state, waits.time);
  }
  for (const Thread& thread : snapshot.threads) {
    if (!thread.sched_state_since) continue;
    const Duration time = range.overlap_with({*thread.sched_state_since, snapshot.caught_up_at});
    if (time > Duration{}) threads[thread.id].add(thread.sched_state, time);
  }
  for (auto& [thread, time] : threads) std::ranges::sort(time.waits);
  return threads;
}

std::size_t depth_of(const Snapshot& snapshot, StackId stack) {
  std::size_t depth = 0;
  for (; stack; stack = snapshot[stack].parent) ++depth;
  return depth;
}

bool awaits_others(const SelectedWait& wait) {
  return wait.sched_state.kind == WaitKind::Lock || wait.sched_state.kind == WaitKind::Event;
}

// A pool's thread waits for work in its outermost loop: its shallowest wait, unless it is parked in another.
std::map<ThreadId, const SelectedWait*> waits_for_work(const Snapshot& snapshot,
                                                       const std::unordered_set<ThreadId>& wanted,
                                                       const std::vector<SelectedWait>& waits) {
  std::map<ThreadId, const SelectedWait*> work_waits;
  const auto rank = [&](const SelectedWait& wait) {
    return std::pair(depth_of(snapshot, wait.sched_state.stack), -wait.time);
  };
  Duration longest{};
  for (const SelectedWait& wait : waits) longest = std::max(longest, wait.time);
  for (const SelectedWait& wait : waits) {
    const auto index = snapshot.index_of(wait.thread);
    // The main threads of other processes can be a pool, as a server's workers are.
    const bool is_main = index && snapshot.is_main_of_root(snapshot.threads[*index]);
    if (is_main || wanted.contains(wait.thread) || wait.sched_state.activity != Activity::Waiting) continue;
    // A thread that is made for one job, and sleeps or reads for most of its short life, is not idle.
    const bool is_lasting = wait.is_parked && 2 * wait.time >= longest;
    if (!awaits_others(wait) && (!is_lasting || wait.sched_state.kind == WaitKind::Disk)) continue;
    if (snapshot[wait.sched_state.stack].location == kNoStackLocation && !wait.is_parked) continue;
    if (waits_for_mutex(snapshot, wait.sched_state.stack)) continue;
    const SelectedWait*& best = work_waits[wait.thread];
    if (best == nullptr || (!best->is_parked && (wait.is_parked || rank(wait) < rank(*best)))) best = &wait;
  }
  return work_waits;
}

}  // namespace

std::vector<SelectedWait> waits_between(const Snapshot& snapshot, std::optional<Timestamp> from,
                                        Timestamp until,
                                        const std::unordered_map<ThreadId, Duration>& cpu_time) {
  std::vector<SelectedWait> selected;
  for (const auto& [thread, time] : time_by_thread(snapshot, from, until)) {
    const auto cpu = cpu_time.find(thread);
    const Duration unseen = time.unwatched_off_cpu(cpu == cpu_time.end() ? Duration{} : cpu->second);
    const Duration most = share_of_time(time.running + time.off_cpu, kParkedShare);
    for (const auto& [sched_state, length] : time.waits) {
      const bool is_parked = length >= most && time.longest >= most;
      selected.push_back({thread, sched_state, length, is_parked});
      if (unseen <= Duration{}) continue;
      SchedulerState guessed = sched_state;
      guessed.is_estimated = true;
      selected.push_back(
          {thread, guessed, share_of_time(unseen, to_seconds(length) / to_seconds(time.off_cpu)), is_parked});
    }
  }
  return selected;
}

std::size_t drop_idle_waits(const Snapshot& snapshot, const std::unordered_set<ThreadId>& wanted,
                            std::vector<SelectedWait>& waits) {
  const auto work_waits = waits_for_work(snapshot, wanted, waits);
  std::map<StackId, std::size_t> idle_in;
  for (const auto& [thread, wait] : work_waits) ++idle_in[wait->sched_state.stack];

  // If all threads are parked, the program hangs, and the user wants to see where.
  std::unordered_set<ThreadId> parked;
  for (const SelectedWait& wait : waits) {
    if (wait.is_parked) parked.insert(wait.thread);
  }
  const bool hangs =
      std::ranges::all_of(waits, [&](const SelectedWait& wait) { return parked.contains(wait.thread); });
  const auto is_bystander = [](const SelectedWait* wait) { return wait->is_parked && awaits_others(*wait); };
  const auto bystanders =
      static_cast<std::size_t>(std::ranges::count_if(work_waits | std::views::values, is_bystander));

  std::map<ThreadId, StackId> idle;
  for (const auto& [thread, wait] : work_waits) {
    if (idle_in[wait->sched_state.stack] >= kSmallestPool ||
        (!hangs && bystanders >= kSmallestPool && is_bystander(wait)))
      idle[thread] = wait->sched_state.stack;
  }
  const auto is_idle = [&](const SelectedWait& wait) {
    const auto found = idle.find(wait.thread);
    return found != idle.end() && found->second == wait.sched_state.stack;
  };
  if (std::ranges::all_of(waits, is_idle)) return 0;
  std::erase_if(waits, is_idle);
  return idle.size();
}

}  // namespace rsvp
