#pragma once

#include <set>
#include <vector>

#include "analysis/incidents/late_episodes.h"
#include "analysis/incidents/memory_jumps.h"
#include "analysis/incidents/sightings.h"

namespace rsvp {

// Finds each incident of a run once, in snapshots that are taken about a second apart.
class IncidentFinder {
 public:
  // Without `slower_than`, what is late follows from the program's usual figures.
  explicit IncidentFinder(std::optional<Duration> slower_than) : late_(slower_than) {}

  // The user asks for the seconds up to now.
  void request(Timestamp now) { requested_at_ = requested_at_.value_or(now); }

  // An incident is held back until the moments after it are known too, unless this snapshot is the last.
  std::vector<Incident> find(const Snapshot& snapshot, bool is_last);

 private:
  LateEpisodes late_;
  MemoryJumps jumps_;
  Sightings<ThreadId> deadlocks_;
  Sightings<ProcessId> crashes_;
  std::optional<Timestamp> requested_at_;
};

}  // namespace rsvp
