#pragma once

#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

struct PathQuestion {
  ThreadId thread;  // on which it ended
  Timestamp begin;
  Timestamp end;
  // On which it began. With none, every wake-up and hand-off is followed wherever it leads.
  ThreadId origin;
  // Whether it is one task that moves among threads. A frame is not: what its thread takes up is part of it.
  bool is_asynchronous = false;
};

// Walks back from the end through wake-ups, creations and hand-offs. The pieces tile the span, the first one
// first, each one stretch of one thread and as yet without weights. docs/paths.md has the rules.
std::vector<PathStep> walk_back(const Snapshot& state, const Timelines& timelines,
                                const PathQuestion& question);

}  // namespace rsvp
