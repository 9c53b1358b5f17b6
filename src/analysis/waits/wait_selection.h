#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/history/snapshot.h"

namespace rsvp {

// All the time that one thread was off a CPU in one way.
struct SelectedWait {
  ThreadId thread;
  SchedulerState sched_state;
  Duration time{};
  bool is_parked = false;  // the thread hardly woke in the selected time
};

// Without `from`, the folded waits count too. `cpu_time` is each thread's sampled time in the same range. If
// a thread was traced only part of the time, its waits are extrapolated and marked as estimated.
std::vector<SelectedWait> waits_between(const Snapshot& snapshot, std::optional<Timestamp> from,
                                        Timestamp until,
                                        const std::unordered_map<ThreadId, Duration>& cpu_time);

// Removes the waits of threads that only wait for work, which would otherwise dominate a wait profile, and
// returns the number of such threads.
//
// waits_for_work() picks one candidate wait for each thread. A long wait proves nothing by itself, so the
// candidate is removed only if at least three threads have it in the same stack (a pool), or if it is one of
// at least three that are parked on a condition or event while some other thread is not parked. The main
// thread, `wanted` threads and waits for a mutex always stay, and nothing is removed if nothing would be
// left. docs/reference/waits.md has the rules.
std::size_t drop_idle_waits(const Snapshot& snapshot, const std::unordered_set<ThreadId>& wanted,
                            std::vector<SelectedWait>& waits);

}  // namespace rsvp
