#pragma once

#include <deque>
#include <map>
#include <vector>

#include "analysis/history/snapshot.h"
#include "model/incident.h"

namespace rsvp {

// Finds the processes whose resident size has grown by half, and by 64 MB, within a few seconds. Each process
// is taken alone, since the sum of all doubles at a fork that shares every page.
class MemoryJumps {
 public:
  struct Size {
    Timestamp time;
    std::uint64_t bytes = 0;
  };

  explicit MemoryJumps(bool have_targets_just_started)
      : have_targets_just_started_(have_targets_just_started) {}

  std::vector<Incident> find(const Snapshot& snapshot, bool is_last);

 private:
  bool have_targets_just_started_;
  std::map<ProcessId, std::deque<Size>> sizes_;  // the oldest first
};

}  // namespace rsvp
