#pragma once

#include "base/paged_vector.h"
#include "model/events.h"
#include "model/scheduling.h"

namespace rsvp {

// How a thread spent some time.
struct SchedulerState {
  StackId stack;  // none unless the thread was off a CPU
  Activity activity = Activity::Running;
  WaitKind kind = WaitKind::Unknown;
  bool is_estimated = false;  // the stack is that of another wait or sample nearby

  auto operator<=>(const SchedulerState&) const = default;
};

// The sum of a thread's intervals in one state that ended between two CaughtUp events. Running and untraced
// time are stored too, so that waits can be given as a share of the whole.
struct StoredWait {
  Timestamp begin;  // of the first
  Timestamp end;    // of the last
  Duration time{};
  ThreadId thread;
  SchedulerState sched_state;
};

struct FoldedWaits {
  ThreadId thread;
  SchedulerState sched_state;
  Duration time{};
};

// The thread woke a waiter for the GIL, and so had the lock until then.
struct GilRelease {
  Timestamp time;
  ThreadId holder;
  ProcessId process;
};

struct WaitRecord {
  PagedVector<StoredWait, 1024> recent;  // by rising end
  PagedVector<FoldedWaits> folded;
  PagedVector<GilRelease, 1024> gil_releases;  // by time
  Timestamp gil_releases_since;                // earlier ones have been dropped
  WaitTracing tracing;
  bool was_ever_thinned = false;
  PagedVector<ExternalProcessFound, 16> external_processes;
};

}  // namespace rsvp
