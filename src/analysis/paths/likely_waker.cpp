#include "analysis/paths/likely_waker.h"

#include <algorithm>
#include <span>

#include "analysis/paths/thread_process.h"
#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestInferredWait = 500us;
// A wake-up is seen only once the woken thread runs: soon after it, or much later on a busy machine.
constexpr Duration kWakeUpDelay = 1ms;
constexpr Duration kLongWakeUpDelay = 40ms;
constexpr Duration kTimeToBlock = 300us;
constexpr std::size_t kMostEntriesSearched = 64;

// The last time that a thread ran during another's wait.
struct LastRun {
  ThreadId thread;
  Timestamp until;
  bool has_finished = false;  // it then blocked or ended, as after handing over a result
};

// A thread that sleeps, or keeps blocking in one place, does so just before many wake-ups by chance.
bool is_routine(const Timeline& timeline, std::size_t index, Timestamp since) {
  const SchedulerState& wait = timeline.entries[index].sched_state;
  int alike = 0;
  for (std::size_t i = index - std::min(index, kMostEntriesSearched); i < index; ++i) {
    if (timeline.entries[i].time > since && timeline.entries[i].sched_state == wait) ++alike;
  }
  return wait.kind == WaitKind::Sleep || alike >= 2;
}

// Whether the thread blocks or ends within kTimeToBlock after the wake-up. Only its running time counts,
// since the woken thread often preempts its waker.
bool finishes_after(const Timeline& timeline, std::size_t run, Timestamp from, Timestamp woken_at) {
  Duration left = kTimeToBlock;
  for (std::size_t i = run; i < timeline.entries.size(); ++i) {
    const Timeline::Entry& entry = timeline.entries[i];
    const Activity activity = entry.sched_state.activity;
    if (activity == Activity::Waiting) return !is_routine(timeline, i, from);
    if (activity == Activity::Unknown || i - run > kMostEntriesSearched) return false;
    if (activity != Activity::Running) continue;
    left -= std::max(timeline.end_of(i), woken_at) - std::max(entry.time, woken_at);
    if (left < Duration{}) return false;
  }
  return timeline.ended_at.has_value();
}

std::optional<LastRun> last_run(ThreadId thread, const Timeline& timeline, Timestamp from, Timestamp to) {
  const auto latest = timeline.index_before(to);
  for (std::size_t i = latest ? *latest + 1 : 0; i-- > 0;) {
    if (timeline.end_of(i) <= from) break;
    if (timeline.entries[i].sched_state.activity == Activity::Running)
      return LastRun{thread, std::min(timeline.end_of(i), to), finishes_after(timeline, i, from, to)};
  }
  return std::nullopt;
}

bool is_recent(const LastRun& run, Timestamp end) {
  return end - run.until <= kWakeUpDelay;
}

template <class Test>
const LastRun* the_only(const std::vector<LastRun>& runs, Test test) {
  return std::ranges::count_if(runs, test) == 1 ? &*std::ranges::find_if(runs, test) : nullptr;
}

const LastRun* the_only_just_finished(const std::vector<LastRun>& runs, Timestamp end) {
  return the_only(runs, [end](const LastRun& run) { return is_recent(run, end) && run.has_finished; });
}

// For a wait on a lock or condition, among the threads of its own process.
const LastRun* likely_holder(const std::vector<LastRun>& runs, Timestamp end, bool may_time_out) {
  if (const LastRun* run = the_only_just_finished(runs, end)) return run;
  // If the wait may have timed out, a thread that merely ran at that time is no evidence.
  if (may_time_out) return nullptr;
  // A thread that finished earlier is a candidate too, since the woken one may have had to wait for a CPU.
  if (runs.size() > 1 &&
      std::ranges::none_of(runs, [end](const LastRun& run) { return is_recent(run, end); }))
    return the_only(runs, [](const LastRun& run) { return run.has_finished; });
  return the_only(
      runs, [&](const LastRun& run) { return runs.size() == 1 || is_recent(run, end) || run.has_finished; });
}

}  // namespace

std::optional<WakerInference::WakeUp> WakerInference::likely_wake_up(ThreadId thread,
                                                                     const Timeline::Entry& wait,
                                                                     Timestamp end) {
  if (state_.waits.tracing.source == WaitTracing::Source::Polling || state_.waits.tracing.knows_wakers)
    return std::nullopt;
  const WaitKind kind = wait.sched_state.kind;
  const bool is_lock = kind == WaitKind::Lock;
  if (kind == WaitKind::Sleep || kind == WaitKind::Disk || (!is_lock && !state_.has_several_processes()))
    return std::nullopt;
  if (!std::exchange(has_candidates_, true)) find_candidates();
  const ProcessId process = process_id_of(state_, thread);
  const Timestamp from = std::max(wait.time, end - kLongWakeUpDelay);
  if (const auto wake_up = is_lock ? std::nullopt : end_of_child(process, from, end)) return wake_up;
  if (kind == WaitKind::Unknown || kind == WaitKind::Other || end - wait.time < kShortestInferredWait ||
      active_.size() > most_searched_)
    return std::nullopt;

  std::vector<LastRun> own;
  std::vector<LastRun> all;
  for (const Candidate& candidate : active_) {
    const bool is_own = candidate.process == process;
    // Another process may keep a rhythm of its own, which shows only over more than a short wait.
    const auto run =
        last_run(candidate.thread, *candidate.timeline, is_own ? from : end - kLongWakeUpDelay, end);
    if (!run || run->until <= from || candidate.thread == thread) continue;
    all.push_back(*run);
    if (is_own) own.push_back(*run);
  }
  const LastRun* waker = nullptr;
  if (is_lock && !own.empty()) {
    waker = likely_holder(own, end, !waits_without_timeout(state_, wait.sched_state.stack));
  } else if (the_only_just_finished(own, end) == nullptr) {
    waker = the_only_just_finished(all, end);
  }
  return waker != nullptr ? std::optional(WakeUp{waker->thread, waker->until}) : std::nullopt;
}

// Of several children the last is taken: a parent that slept through an earlier end did not wait for that
// one.
std::optional<WakerInference::WakeUp> WakerInference::end_of_child(ProcessId parent, Timestamp from,
                                                                   Timestamp end) const {
  std::optional<WakeUp> latest;
  const auto last = ended_children_.upper_bound({parent, end + kLongWakeUpDelay});
  for (auto each = ended_children_.upper_bound({parent, from}); each != last; ++each) {
    const Candidate& child = each->second;
    if (*child.timeline->ended_at <= end) {
      latest = {child.thread, *child.timeline->ended_at};
      continue;
    }
    // A child closes its pipes before it ends, and the reader may then take its CPU.
    const auto run = last_run(child.thread, *child.timeline, from, end);
    if (!latest && run && run->has_finished && is_recent(*run, end)) return WakeUp{child.thread, run->until};
  }
  return latest;
}

void WakerInference::find_candidates() {
  for (const auto& [thread, timeline] : timelines_.active_since(since_ - kLongWakeUpDelay)) {
    const Candidate& candidate =
        active_.emplace_back(Candidate{thread, process_id_of(state_, thread), timeline});
    const ProcessId parent = timeline->ended_at ? process_id_of(state_, timeline->creator) : ProcessId{};
    if (parent && parent != candidate.process)
      ended_children_.emplace(std::pair(parent, *timeline->ended_at), candidate);
  }
}

}  // namespace rsvp
