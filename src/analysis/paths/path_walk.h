#pragma once

#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

struct PathQuestion {
  ThreadId thread;  // on which it ended
  Timestamp begin;
  Timestamp end;
  // The thread on which the span began. If none, wake-ups and hand-offs need not lead back to it.
  ThreadId origin;
  // True for one task that moves between threads. False for a frame: the callbacks that its thread runs are
  // part of the frame, and are not followed back to their hand-offs.
  bool is_asynchronous = false;
};

// Returns the critical path as pieces without weights, in order of time. Each is one interval of one thread,
// and together they tile the span. docs/reference/paths.md has the rules.
std::vector<PathStep> walk_back(const Snapshot& state, const Timelines& timelines,
                                const PathQuestion& question);

}  // namespace rsvp
