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
  bool is_parked = false;  // the thread has hardly woken in all the time that is looked at
};

// With no `from`, the folded waits count too. `cpu_time` is what each thread's samples of the same time
// stand for. Where a thread was watched only now and then, its waits are scaled up to the rest.
std::vector<SelectedWait> waits_between(const Snapshot& snapshot, std::optional<Timestamp> from,
                                        Timestamp until,
                                        const std::unordered_map<ThreadId, Duration>& cpu_time);

// Takes out the waits of threads that only wait for work, unless they are `wanted` or nothing else is left.
// Returns the number of such threads. docs/paths.md has the rules.
std::size_t drop_idle_waits(const Snapshot& snapshot, const std::unordered_set<ThreadId>& wanted,
                            std::vector<SelectedWait>& waits);

}  // namespace rsvp
