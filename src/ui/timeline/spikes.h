#pragma once

#include <string>
#include <vector>

#include "ui/timeline/timeline_state.h"

namespace rsvp::ui {

struct Spike {
  TimeRange time;
  std::string words;  // "memory grew by 32 MB"
};

// Where memory grew, or I/O ran, far faster than usual for this run. Sorted by start time.
std::vector<Spike> find_spikes(const Snapshot& snapshot, TrafficKind traffic);

}  // namespace rsvp::ui
