#pragma once

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

struct GilHold {
  ThreadId holder;  // none if unknown
  Timestamp since;
};

// Who had the GIL just before `until`, which lies in a thread's wait for it, and since when within that wait.
//
// The holder is read only when a wait begins, and a wait lasts up to 5 ms. But whoever lets go of the GIL
// wakes one of its waiters, so the wake-ups of the others show each change of holder meanwhile:
//
//   main     .................     waits; the holder that it read is A
//   A        ======+==========     lets go, and runs on in C
//   B        ......v==========     has it from here on
GilHold gil_hold_before(const Snapshot& state, const Timelines& timelines, ThreadId waiter, std::size_t index,
                        Timestamp until);

}  // namespace rsvp
