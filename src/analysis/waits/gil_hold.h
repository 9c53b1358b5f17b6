#pragma once

#include <optional>
#include <span>

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

// The index of the thread's last wait before that entry, if it was for the GIL and only just before.
std::optional<std::size_t> gil_wait_before(const Snapshot& state, const Timeline& timeline,
                                           std::size_t index);

// Adds the releases that ended those entries, and keeps about `limit` of the latest.
void add_gil_releases(std::span<const SettledEntries> settled, const Timelines& timelines, std::size_t limit,
                      Snapshot& state);

struct GilHold {
  ThreadId holder;  // none if unknown
  Timestamp since;
};

// Who had the GIL just before `until`, which lies in a thread's wait for it, and since when within that wait.
//
// The holder is read only when a wait begins, and a wait lasts up to 5 ms. But whoever lets go of the GIL
// wakes one of its waiters, which shows the release. It does not show who gets the lock, since the thread
// that let go often takes it back before the woken one has a CPU. That is known from the next release, or
// else from the holder that the waiter reads when it tries again:
//
//   main     ....................x...     reads A, times out at x, and reads B
//   A        ======+=======+             lets go twice, so it had the lock until the second time
//   B        ......v.......v=========
GilHold gil_hold_before(const Snapshot& state, const Timelines& timelines, ThreadId waiter, std::size_t index,
                        Timestamp until);

}  // namespace rsvp
