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
  // `deadlocked` is what an earlier finder on the same processes has reported.
  explicit IncidentFinder(std::optional<Duration> slower_than, bool has_just_started = false,
                          std::set<Tid> deadlocked = {})
      : late_(slower_than), jumps_(has_just_started), deadlocked_(std::move(deadlocked)) {}

  // The user asks for the seconds up to now.
  void request(Timestamp now) { requested_at_ = requested_at_.value_or(now); }

  // An incident is held back until the moments after it are known too, unless this snapshot is the last.
  std::vector<Incident> find(const Snapshot& snapshot, bool is_last);

  // Sentences on earlier incidents, such as that a hang has ended.
  std::vector<std::string> take_remarks() { return late_.take_remarks(); }
  // One thread of each deadlock.
  const std::set<Tid>& deadlocked() const { return deadlocked_; }

 private:
  LateEpisodes late_;
  MemoryJumps jumps_;
  std::set<Tid> deadlocked_;
  Sightings<Tid> deadlocks_;
  Sightings<ProcessId> crashes_;
  std::optional<Timestamp> requested_at_;
};

}  // namespace rsvp
