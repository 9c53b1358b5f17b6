#pragma once

#include <span>

#include "analysis/history/snapshot.h"

namespace rsvp {

// A thread is stuck if its wait has no timeout, and all that could end it are stuck. A deadlock is a set of
// stuck threads that wait only for each other.
std::vector<Deadlock> deadlocks_among(std::span<const LockWaiter> waiters);

// A thread that locks a mutex twice may be using it as a semaphore, for another to unlock. POSIX forbids
// that, but glibc allows it, and the mutex looks the same. So it is certain only if no other thread is free.
void note_certainty(std::span<Deadlock> deadlocks, const Snapshot& snapshot);

}  // namespace rsvp
