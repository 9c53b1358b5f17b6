#pragma once

#include "analysis/history/snapshot.h"

// What the innermost frames of a wait say about it. The kernel sees a futex in most of them.
namespace rsvp {

// Without the helpers inside the C library that made the system call. Root first.
std::span<const LocationId> up_to_blocking_call(const Snapshot& snapshot, std::span<const LocationId> stack);

// Among the innermost `depth` calls, and what is inlined into them.
bool has_function_that(bool FunctionClass::* trait, const Snapshot& snapshot, StackId stack,
                       std::size_t depth = SIZE_MAX);

// For a mutex or a reader-writer lock, rather than for a condition, a semaphore or a thread's end.
bool waits_for_mutex(const Snapshot& snapshot, StackId stack);

// Known to end only when another thread says so.
bool waits_without_timeout(const Snapshot& snapshot, StackId stack);

}  // namespace rsvp
