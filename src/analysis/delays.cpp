#include "analysis/delays.h"

#include "analysis/selection.h"

namespace rsvp {

std::vector<Warning> Delays::catch_up(Timestamp until, bool is_last, Snapshot& state, StackTable& stacks) {
  state.caught_up_at = until = std::max(until, state.caught_up_at);
  waits_.catch_up(until, timelines_, state, stacks);
  Tracer tracer(state, timelines_, {stacks.intern({}, kNoStackLocation), stacks.intern({}, kTrimmedLocation)},
                next_episode_);
  state.stacks = stacks.rows();

  auto finished = pairing_.catch_up(until, is_last, state.transactions, timelines_);
  std::vector<Warning> warnings = frames_.catch_up(until, is_last, state, tracer);
  transactions_.add(std::move(finished), state, tracer);
  if (is_last && failed_at_ && state.failure)
    trace_failure(*state.failure, *failed_at_, state.start, pairing_.open_actions(state.transactions),
                  tracer);

  state.stacks = {};  // or the next stack would copy its page
  timelines_.trim();
  return warnings;
}

std::unordered_set<ThreadId> Delays::threads_in_use(const Snapshot& state) const {
  std::unordered_set<ThreadId> threads;
  for (const auto& [thread, timeline] : timelines_.all()) {
    if (!timeline.entries.empty()) threads.insert(thread);
  }
  for_each_episode(state, [&](const Episode& episode) {
    for (const Lane& lane : episode.lanes) threads.insert(lane.thread);
    for (const PathStep& step : episode.path) threads.insert(step.thread);
    for (const StackWeight& weight : episode.weights) threads.insert(weight.thread);
  });
  return threads;
}

void Delays::move_stacks(Snapshot& state, const StackMove& move) {
  timelines_.move_stacks(move);
  frames_.move_stacks(state.frames, move);
  transactions_.move_stacks(state.transactions, move);
  if (!state.failure) return;
  state.failure->stack = move(state.failure->stack);
  if (state.failure->episode) state.failure->episode = with_moved_stacks(*state.failure->episode, move);
}

}  // namespace rsvp
