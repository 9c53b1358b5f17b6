#pragma once

#include <vector>

#include "analysis/segments/segment_source.h"
#include "ui/presenter/view.h"

namespace rsvp::ui {

// A thread's lane, or the heading of a process that has several.
struct LaneEntry {
  ThreadId thread;  // none for a heading
  ProcessId process;
  std::size_t threads = 0;  // under a heading
  bool has_heading = false;
  bool is_idle = false;   // it is in one wait all along the axis
  bool is_brief = false;  // it lives for too little of the axis to show much of its stacks
};

// Those of the chosen threads that lived during the axis. Pinned ones come first. The others are grouped by
// process, and ordered by whether they matter to what is selected or searched, and then by their CPU time.
// That counts in doublings and over the whole run, so that lanes seldom change places. Where more than
// `most_in_sight` exist, the idle ones come last.
std::vector<LaneEntry> ordered_lanes(const View& view, const SegmentSource& source,
                                     std::size_t most_in_sight);

}  // namespace rsvp::ui
