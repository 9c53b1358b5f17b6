#pragma once

#include "model/scheduling.h"

namespace rsvp {

// How a thread spent some time.
struct SchedulerState {
  StackId stack;  // none for time that was not off a CPU
  Activity activity = Activity::Running;
  WaitKind kind = WaitKind::Unknown;
  bool is_estimated = false;  // the stack is that of another wait or sample nearby

  auto operator<=>(const SchedulerState&) const = default;
};

// A thread's stretches of one occupation that ended between two catch-ups. Running and unwatched time are
// here too, as what the waits are a share of.
struct StoredWait {
  Timestamp begin;  // of the first
  Timestamp end;    // of the last
  Duration time{};
  ThreadId thread;
  SchedulerState sched_state;
};

}  // namespace rsvp
