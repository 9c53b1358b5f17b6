#pragma once

#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

inline constexpr Duration kBriefWait = std::chrono::microseconds(500);

// A faster waker can save no more than the wait, so a short wait is no reason to disregard long work.
constexpr bool is_negligible(Duration wait, Duration work) {
  return wait < work / 20;
}

// Returns the critical path as pieces without weights, in order of time. Each is one interval of one thread,
// and together they tile the span. docs/reference/paths.md has the rules.
std::vector<PathStep> walk_back(const Snapshot& state, const Timelines& timelines,
                                const PathQuestion& question);

// The stack of a timeline's entry, for a span that begins at `since`. A preempted thread has that of its last
// sample, which says nothing about a span that began after it.
StackId stack_within(const Snapshot& state, ThreadId thread, const Timeline& timeline, std::size_t index,
                     Timestamp since);

}  // namespace rsvp
