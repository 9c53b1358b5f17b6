#pragma once

#include <span>

#include "analysis/locks/lock_record.h"

namespace rsvp {

// A thread is stuck if its wait has no timeout, and all that could end it are stuck. A deadlock is a set of
// stuck threads that wait only for each other.
std::vector<Deadlock> deadlocks_among(std::span<const LockWaiter> waiters);

}  // namespace rsvp
