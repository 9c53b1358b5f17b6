#pragma once

#include <optional>

#include "analysis/segments/segment_source.h"

namespace rsvp {

// A wait, and what ended it.
struct EndedWait {
  ThreadId thread;
  TimeRange time;  // empty for a thread's creation
  SchedulerState state;
  bool is_over = true;
  Waker waker;
  bool is_inferred = false;
  Timestamp woken_at;

  // Of a waker that is a thread. No stack is taken at a wake-up, so this is its last sample before it. If it
  // had not been sampled since a wait of its own, this is the stack of that wait. It may be none.
  StackId waker_stack;
  Timestamp waker_seen_at;
  bool waker_had_waited = false;
  TimeRange waker_time;  // in which it worked towards the wake-up
};

// The thread's longest wait in `range`, or else the last before it.
std::optional<EndedWait> main_wait_in(const SegmentSource& source, ThreadId thread, const TimeRange& range);

}  // namespace rsvp
