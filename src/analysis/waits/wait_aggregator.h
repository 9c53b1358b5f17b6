#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

// No stack is taken when a thread is preempted, so its last sample stands in. Null if it has no recent one.
const StoredSample* last_sample_of(const Snapshot& state, ThreadId thread, Timestamp time);

// Sums the timelines' finished entries into the snapshot's waits, in bounded memory.
class WaitAggregator {
 public:
  WaitAggregator(std::size_t limit, bool folds) : limit_(limit), folds_(folds) {}

  // Also gives each runnable entry its stack.
  std::vector<SettledEntries> catch_up(Timestamp until, Timelines& timelines, Snapshot& state,
                                       StackTable& stacks);
  // The snapshot's stacks have been renumbered, and its threads may have been pooled.
  void note_shrunk(Snapshot& state);

 private:
  // The latest wait with a stack in one class of length. Waits without a stack borrow it.
  struct Example {
    Timestamp seen_at;
    SchedulerState sched_state;
  };
  using Examples = std::array<Example, 5>;

  void settle(ThreadId thread, Timeline& timeline, Timestamp until, Snapshot& state, StackTable& stacks,
              std::vector<StoredWait>& finished);
  SchedulerState with_stack(ThreadId thread, const Timeline::Entry& wait, Duration length);
  void fold(const FoldedWaits& waits, Snapshot& state);

  std::size_t limit_;
  bool folds_;
  std::unordered_map<ThreadId, Examples> examples_;
  std::map<std::pair<ThreadId, SchedulerState>, std::size_t> folded_index_;
};

}  // namespace rsvp
