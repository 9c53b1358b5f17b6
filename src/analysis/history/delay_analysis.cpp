#include "analysis/history/delay_analysis.h"

#include "analysis/locks/contention_tracker.h"
#include "analysis/locks/deadlocks.h"
#include "analysis/paths/thread_process.h"
#include "analysis/profile/selection.h"
#include "analysis/waits/gil_hold.h"
#include "base/text.h"
#include "model/warn.h"

namespace rsvp {

void DelayAnalysis::note_process(Timestamp time, const ProcessFound& process) {
  if (process.id != kRootProcess || !process.created_during_run || run_path_) return;
  run_path_.emplace();
  pairing_.note_launch(time);
  timelines_.log_changes(true);
}

// A hung program is often killed, and its deadlock is then still the answer.
void DelayAnalysis::add(const LockWaitsRead& read, Snapshot& state) const {
  constexpr std::size_t kMostDeadlocks = 64;
  LockRecord& locks = state.locks;
  locks.waiters.clear();
  for (const LockWait& wait : read.waits) {
    const Thread* thread = find_thread(state, wait.thread);
    if (thread == nullptr) continue;
    // Only the wait's own stack is sure to be whole.
    const auto& entries = timelines_.of(wait.thread).entries;
    const SchedulerState last = entries.empty() ? SchedulerState{} : entries.back().sched_state;
    locks.waiters.push_back(
        {wait, last.activity == Activity::Waiting && last.stack ? last.stack : thread->blocked_in});
    locks.waiters.back().lock = printable(wait.lock);
  }
  const auto has_ended = [&](const LockWaiter& waiter) {
    const Thread* thread = find_thread(state, waiter.thread);
    return thread != nullptr && thread->state == ThreadState::Ended;
  };
  std::vector<Deadlock> found = deadlocks_among(locks.waiters);
  note_certainty(found, state);
  for (Deadlock& old : std::exchange(locks.deadlocks, std::move(found))) {
    if (std::ranges::any_of(old.cycle, has_ended)) locks.deadlocks.push_back(std::move(old));
  }
  std::ranges::stable_partition(locks.deadlocks, &Deadlock::is_certain);
  locks.deadlocks.resize(std::min(locks.deadlocks.size(), kMostDeadlocks));
}

std::vector<Warning> DelayAnalysis::catch_up(Timestamp until, bool is_last, Snapshot& state,
                                             StackTable& stacks, ShownStacks& shown) {
  state.caught_up_at = until = std::max(until, state.caught_up_at);
  const std::vector<SettledEntries> settled = waits_.catch_up(until, timelines_, state, stacks);
  EpisodeBuilder builder(state, timelines_, next_episode_);
  shown.update(stacks.rows(), state);
  state.stacks = shown.rows(stacks.rows());
  add_gil_releases(settled, timelines_, most_gil_releases_, state);

  auto finished = pairing_.catch_up(until, is_last, state, state.transactions, timelines_);
  std::vector<Warning> warnings = frames_.catch_up(until, is_last, state, state.frames, builder);
  if (const KindId kind = pairing_.take_withdrawn_startup()) transactions_.withdraw(kind, state.transactions);
  RequestTracker::Found requests = requests_.catch_up(until, is_last, state, state.transactions, timelines_);
  if (requests.has_gap) warnings.push_back(warning("requests_missed"));
  request_rates_.catch_up(until, is_last, requests.finished, state.request_rates);
  TurnFinder::Found turns = turns_.catch_up(settled, state, timelines_, state.transactions);
  for (auto* each : {&finished, &requests.finished, &turns.finished})
    transactions_.add(std::move(*each), state, state.transactions, builder);
  request_rates_.take_back(requests.withdrawn, state.request_rates);
  take_back(std::move(requests.withdrawn), state.transactions);
  std::ranges::copy(turns.unfinished, std::back_inserter(requests.unfinished));
  add_contention(settled, state, timelines_, state.locks.contention);
  open_.catch_up(is_last, state, timelines_, pairing_, requests.unfinished, state.transactions, builder);
  // Capture saw no call begin, but one has been found on a stack.
  std::erase_if(state.warnings, [&](const Warning& warning) {
    return warning.code == "function_never_called" && warning.arguments.size() > 1 &&
           find_kind(state.transactions, warning.arguments[1], TransactionSource::Function);
  });
  // The run may outlast a child that failed, and by its end the switches would be gone.
  if (failed_at_ && state.failure && (is_last || until >= *failed_at_)) {
    build_failure_episode(*state.failure, *failed_at_, state.start, pairing_.open_actions(state.transactions),
                          builder);
    failed_at_.reset();
  }
  if (run_path_) run_path_->catch_up(until, state, timelines_);
  if (run_path_ && is_last) {
    state.whole_run = std::move(*run_path_).finish(until, state, timelines_);
    run_path_.reset();
    timelines_.log_changes(false);
  }

  levels_.catch_up(until, state, timelines_);

  state.stacks = {};  // or the next stack would copy its page
  timelines_.trim(until);
  return warnings;
}

RunDetail DelayAnalysis::detail() const {
  return {timelines_.all(),        timelines_.has_forgotten_threads(), levels_.levels(),
          frames_.scenes().runs(), frames_.scenes().open_runs(),       transactions_.spans()};
}

std::unordered_set<ThreadId> DelayAnalysis::threads_in_use(const Snapshot& state) const {
  std::unordered_set<ThreadId> threads;
  for (const Timeline& timeline : timelines_.all()) {
    if (!timeline.entries.empty()) threads.insert(timeline.thread);
  }
  for_each_episode(state, [&](const Episode& episode) {
    for (const Lane& lane : episode.lanes) threads.insert(lane.thread);
    for (const PathStep& step : episode.path) threads.insert(step.thread);
    for (const StackWeight& weight : episode.weights) threads.insert(weight.thread);
  });
  for (const Deadlock& deadlock : state.locks.deadlocks) {
    for (const LockWaiter& waiter : deadlock.cycle) threads.insert(waiter.thread);
  }
  if (state.failure) threads.insert(state.failure->thread);
  for (const Failure& failure : state.other_failures) threads.insert(failure.thread);
  if (run_path_) run_path_->add_threads_in_use(threads);
  if (state.whole_run) add_threads_of(*state.whole_run, threads);
  return threads;
}

void DelayAnalysis::move_stacks(Snapshot& state, const StackMove& move) {
  timelines_.move_stacks(move);
  levels_.move_stacks(move);
  frames_.move_stacks(state.frames, move);
  transactions_.move_stacks(state.transactions, move);
  turns_.forget_stacks();
  rsvp::move_stacks(state.locks, move);
  open_.move_stacks(state.transactions, move);
  if (run_path_) run_path_->move_stacks(move);
  if (state.whole_run) state.whole_run = with_moved_stacks(*state.whole_run, move);
  const auto move_failure = [&](Failure& failure) {
    failure.stack = move(failure.stack);
    if (failure.episode) failure.episode = with_moved_stacks(*failure.episode, move);
  };
  if (state.failure) move_failure(*state.failure);
  std::ranges::for_each(state.other_failures, move_failure);
}

}  // namespace rsvp
