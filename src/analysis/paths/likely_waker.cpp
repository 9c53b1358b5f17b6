#include "analysis/paths/likely_waker.h"

#include <algorithm>
#include <span>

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
  const std::size_t searched = std::min(index, kMostEntriesSearched);
  const auto alike = std::ranges::count_if(
      std::span(timeline.entries).subspan(index - searched, searched),
      [&](const Timeline::Entry& entry) { return entry.time > since && entry.sched_state == wait; });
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

}  // namespace

std::optional<WakerInference::WakeUp> WakerInference::likely_wake_up(ThreadId thread,
                                                                     const Timeline::Entry& wait,
                                                                     Timestamp end) {
  if (state_.waits.tracing.source == WaitTracing::Source::Polling || state_.waits.tracing.knows_wakers)
    return std::nullopt;
  if (wait.sched_state.kind != WaitKind::Lock || end - wait.time < kShortestInferredWait) return std::nullopt;
  std::vector<LastRun> runs;
  for (const auto& [id, timeline] : active_threads()) {
    const auto run = last_run(id, *timeline, std::max(wait.time, end - kLongWakeUpDelay), end);
    if (run && id != thread) runs.push_back(*run);
  }
  const auto the_only = [&](auto is_such) -> std::optional<WakeUp> {
    if (std::ranges::count_if(runs, is_such) != 1) return std::nullopt;
    const LastRun& run = *std::ranges::find_if(runs, is_such);
    return WakeUp{run.thread, run.until};
  };
  const auto is_recent = [end](const LastRun& run) { return end - run.until <= kWakeUpDelay; };
  if (const auto wake_up = the_only([&](const LastRun& run) { return is_recent(run) && run.has_finished; }))
    return wake_up;
  // If the wait may have timed out, a thread that merely ran at that time is no evidence.
  if (!waits_without_timeout(state_, wait.sched_state.stack)) return std::nullopt;
  // A thread that finished earlier is a candidate too, since the woken one may have had to wait for a CPU.
  if (runs.size() > 1 && std::ranges::none_of(runs, is_recent))
    return the_only([](const LastRun& run) { return run.has_finished; });
  return the_only([&](const LastRun& run) { return runs.size() == 1 || is_recent(run) || run.has_finished; });
}

const WakerInference::Candidates& WakerInference::active_threads() {
  if (active_) return *active_;
  active_.emplace();
  const Timestamp from = since_ - kLongWakeUpDelay;
  for (const auto& [id, timeline] : timelines_.all()) {
    if (timeline.entries.empty() || timeline.ended_at.value_or(from) < from) continue;
    const Timeline::Entry& last = timeline.entries.back();
    if (last.time >= from || last.sched_state.activity != Activity::Waiting)
      active_->emplace_back(id, &timeline);
  }
  return *active_;
}

}  // namespace rsvp
