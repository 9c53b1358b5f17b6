#pragma once

#include <optional>
#include <vector>

#include "model/events.h"

namespace rsvp {

// Cuts the time in which rsvp held the target still out of the run. A frame, wait or transaction that spans a
// pause then has the length that it would have had without, and a graph has no hole.
class PauseCut {
 public:
  void note(Timestamp time, const TargetPaused& event);
  bool is_paused() const { return !pauses_.empty() && pauses_.back().end == Timestamp::max(); }

  // These take an event's own time.
  bool is_in_pause(Timestamp time) const;
  Timestamp cut(Timestamp time) const;
  // Nothing for a reading that would give a false rate.
  std::optional<Resources> cut(Timestamp time, Resources resources);

 private:
  struct Pause {
    Timestamp begin;
    Timestamp end;
    Duration earlier_ones{};
  };
  const Pause* last_before(Timestamp time) const;

  std::vector<Pause> pauses_;
  std::optional<Timestamp> last_reading_;
  Duration profiler_time_{};
  Duration profiler_time_in_pauses_{};
};

}  // namespace rsvp
