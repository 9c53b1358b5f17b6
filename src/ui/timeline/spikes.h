#pragma once

#include <string>
#include <vector>

#include "ui/timeline/timeline_state.h"

namespace rsvp::ui {

struct Spike {
  TimeRange time;
  std::string words;  // "memory grew by 32 MB"
};

// Where memory grew, or the chosen traffic flowed, far faster than is usual in this run. By their beginnings.
std::vector<Spike> find_spikes(const Snapshot& snapshot, TrafficKind traffic);

}  // namespace rsvp::ui
