#pragma once

#include <span>

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

// Sums the waits for mutexes by their place, and finds out who held the mutex. The thread that ends such a
// wait is the one that let go of it. Where that one had waited for it too, the holder before it is found in
// turn.
void add_contention(std::span<const SettledEntries> settled, const Snapshot& state,
                    const Timelines& timelines, std::vector<LockContention>& contention);

void move_stacks(LockRecord& record, const StackMove& move);

}  // namespace rsvp
