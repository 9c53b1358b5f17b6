#pragma once

#include "analysis/history/snapshot.h"

// The kernel reports most waits as just a futex. These functions classify a wait by its stack.
namespace rsvp {

// Cuts a root-first stack after its call into the C library, dropping the library's internal helpers.
std::span<const LocationId> up_to_blocking_call(const Snapshot& snapshot, std::span<const LocationId> stack);

// Searches the innermost `depth` calls, and what is inlined into them.
bool has_function_that(bool FunctionClass::* trait, const Snapshot& snapshot, StackId stack,
                       std::size_t depth = SIZE_MAX);

// For a mutex or a reader-writer lock, rather than for a condition, a semaphore or a thread's end.
bool waits_for_mutex(const Snapshot& snapshot, StackId stack);
bool waits_for_gil(const Snapshot& snapshot, StackId stack);

// Whether a thread that waits so may have nothing to do. A sleep, the disk and a mutex are part of some work.
bool may_be_idle(const Snapshot& snapshot, const SchedulerState& state);

// True if only another thread can end the wait.
bool waits_without_timeout(const Snapshot& snapshot, StackId stack);

}  // namespace rsvp
