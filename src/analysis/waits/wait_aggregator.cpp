#include "analysis/waits/wait_aggregator.h"

#include <algorithm>

namespace rsvp {
namespace {

using namespace std::chrono_literals;

// Longer waits are likelier to get a stack, so a stack is lent only to waits of a similar length.
constexpr std::array<Duration, 5> kWaitLengthClasses{100us, 500us, 2ms, 8ms, 32ms};
constexpr Duration kExampleLifetime = 5s;

void place_runnable(ThreadId thread, Timeline& timeline, std::size_t index, const Snapshot& state,
                    StackTable& stacks) {
  const Timeline::Entry entry = timeline.entries[index];
  if (entry.sched_state.activity != Activity::Runnable || entry.sched_state.stack) return;
  const SchedulerState before = index > 0 ? timeline.entries[index - 1].sched_state : SchedulerState{};
  StackId stack = before.stack;
  if (before.activity != Activity::Waiting) {
    const StoredSample* sample = last_sample_of(state, thread, entry.time);
    stack = sample != nullptr ? sample->stack : StackId{};
  }
  timeline.entries.edit(index).sched_state.stack = stacks.intern(stack ? stack : kNoStack, kRunnableLocation);
}

void note_unfinished(ThreadId thread, const Timeline::Entry* entry, Snapshot& state) {
  const auto index = state.index_of(thread);
  if (!index) return;
  const auto since = entry != nullptr ? std::optional(entry->time) : std::nullopt;
  SchedulerState sched_state = entry != nullptr ? entry->sched_state : SchedulerState{};
  if (sched_state.activity == Activity::Waiting && !sched_state.stack) sched_state.stack = kNoStack;
  // Writing would copy a page that snapshots share.
  if (state.threads[*index].sched_state_since == since && state.threads[*index].sched_state == sched_state)
    return;
  Thread& edited = state.threads.edit(*index);
  edited.sched_state_since = since;
  edited.sched_state = sched_state;
}

}  // namespace

const StoredSample* last_sample_of(const Snapshot& state, ThreadId thread, Timestamp time) {
  constexpr std::size_t kSamplesSearched = 128;
  const std::size_t end = first_after(state.cpu.recent, time);
  const std::size_t begin = end - std::min(end, kSamplesSearched);
  for (std::size_t i = end; i-- > begin;) {
    if (state.cpu.recent[i].thread == thread) return &state.cpu.recent[i];
  }
  return nullptr;
}

std::vector<SettledEntries> WaitAggregator::catch_up(Timestamp until, Timelines& timelines, Snapshot& state,
                                                     StackTable& stacks) {
  std::vector<StoredWait> finished;
  std::vector<SettledEntries> settled;
  timelines.settle(until, [&](ThreadId thread, Timeline& timeline) {
    const std::size_t begin = timeline.settled;
    if (begin < timeline.entries.size()) settle(thread, timeline, until, state, stacks, finished);
    if (timeline.settled > begin) settled.push_back({thread, begin, timeline.settled});
  });
  std::ranges::sort(finished, {}, &StoredWait::end);
  auto& recent = state.waits.recent;
  for (const StoredWait& wait : finished) recent.push_back(wait);

  constexpr std::size_t kPage = decltype(state.waits.recent)::kPageSize;
  for (; recent.size() >= limit_ + kPage; recent.drop_first_page()) {
    state.timed_since = std::max(state.timed_since, recent[kPage - 1].end);
    for (std::size_t i = 0; folds_ && i < kPage; ++i)
      fold({recent[i].thread, recent[i].sched_state, recent[i].time}, state);
  }
  return settled;
}

void WaitAggregator::settle(ThreadId thread, Timeline& timeline, Timestamp until, Snapshot& state,
                            StackTable& stacks, std::vector<StoredWait>& finished) {
  std::map<SchedulerState, StoredWait> sums;
  const Timeline::Entry* unfinished = nullptr;
  for (; timeline.settled < timeline.entries.size(); ++timeline.settled) {
    if (timeline.entries[timeline.settled].time > until) break;
    place_runnable(thread, timeline, timeline.settled, state, stacks);
    const Timeline::Entry& entry = timeline.entries[timeline.settled];
    const Timestamp end = std::max(entry.time, timeline.end_of(timeline.settled));
    if (end > until) {
      unfinished = &entry;
      break;
    }
    if (end == entry.time) continue;
    const SchedulerState sched_state = with_stack(thread, entry, end - entry.time);
    StoredWait& sum =
        sums.try_emplace(sched_state, StoredWait{entry.time, end, {}, thread, sched_state}).first->second;
    sum.end = end;
    sum.time += end - entry.time;
    if (sched_state.is_estimated) timeline.entries.edit(timeline.settled).lent_stack = sched_state.stack;
  }
  for (const auto& [sched_state, sum] : sums) finished.push_back(sum);
  note_unfinished(thread, unfinished, state);
  if (timeline.ended_at) examples_.erase(thread);
}

SchedulerState WaitAggregator::with_stack(ThreadId thread, const Timeline::Entry& wait, Duration length) {
  SchedulerState sched_state = wait.sched_state;
  if (sched_state.activity != Activity::Waiting) return sched_state;
  if (const auto* bound = std::ranges::lower_bound(kWaitLengthClasses, length);
      bound != kWaitLengthClasses.end()) {
    Example& example = examples_[thread].at(static_cast<std::size_t>(bound - kWaitLengthClasses.begin()));
    const bool is_alike =
        sched_state.kind == WaitKind::Unknown || sched_state.kind == example.sched_state.kind;
    if (sched_state.stack) {
      example = {wait.time, sched_state};
    } else if (example.sched_state.stack && is_alike && wait.time - example.seen_at < kExampleLifetime) {
      sched_state = example.sched_state;
      sched_state.is_estimated = true;
    }
  }
  if (!sched_state.stack) sched_state.stack = kNoStack;
  return sched_state;
}

void WaitAggregator::fold(const FoldedWaits& waits, Snapshot& state) {
  const auto [entry, is_new] =
      folded_index_.try_emplace({waits.thread, waits.sched_state}, state.waits.folded.size());
  if (is_new) state.waits.folded.push_back({waits.thread, waits.sched_state});
  state.waits.folded.edit(entry->second).time += waits.time;
}

void WaitAggregator::note_shrunk(Snapshot& state) {
  examples_.clear();
  folded_index_.clear();
  for (const FoldedWaits& waits : std::exchange(state.waits.folded, {})) fold(waits, state);
}

}  // namespace rsvp
