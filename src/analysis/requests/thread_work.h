#pragma once

#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

// A stretch of a thread's time, as one request sees it.
struct ThreadWork {
  Timestamp begin;
  Timestamp end;
  PathStep::Role role = PathStep::Role::Own;  // or one of those that are behind
  bool is_inferred = false;                   // it may have been for any request that had been read by then
};

// Shares out a thread's time among the requests that it serves, by its uses of sockets. What follows a read
// belongs to the request that was read, and what else precedes a write belongs to the one that is written:
//
//   thread     wait...==read A======read B==========write A==write B====wait...==write C
//   belongs to   nobody      |    A      |      B        |    B   |      C  (from a timer)
//
// A wait that may be idle ends the claim of the read before it. The stretches tile the time.
//
// A thread can also turn to another request without a sign, as a worker does at its queue, or a scheduler of
// coroutines. It must have done so somewhere between a use for one request and a write for another, unless it
// idled there. So such a stretch is only inferred, as is one that nobody claims.
std::vector<ThreadWork> work_between(const Snapshot& state, const Timeline& timeline, const TimeRange& time,
                                     RequestId request);

// The last entry in that time which is a wait that may be idle.
std::optional<std::size_t> last_idle_wait(const Snapshot& state, const Timeline& timeline,
                                          const TimeRange& time);

// When the first such wait began, or else the end of that time.
Timestamp first_idleness(const Snapshot& state, const Timeline& timeline, const TimeRange& time);

// Where the thread that read a request had been waiting for it. None if that is unknown.
StackId idle_stack_before(const Snapshot& state, const Timelines& timelines, const PathQuestion& request);

}  // namespace rsvp
