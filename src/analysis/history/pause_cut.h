#pragma once

#include <optional>
#include <vector>

#include "model/events.h"

namespace rsvp {

// Removes the time in which rsvp paused the target from the run's clock. A frame, wait or transaction that
// spans a pause then keeps its true length, and graphs have no gap.
//
//   event time   0----1----2====3====4----5----6      = paused
//   cut time     0----1----2    2    2----3----4
//
// Events may arrive after a pause that came later than they did, so each time is looked up among the recent
// pauses. rsvp's own CPU time during pauses is taken out of the resource counters too.
class PauseCut {
 public:
  void note(Timestamp time, const TargetPaused& event);
  bool is_paused() const { return !pauses_.empty() && pauses_.back().end == Timestamp::max(); }

  // These take uncut times.
  bool is_in_pause(Timestamp time) const;
  Timestamp cut(Timestamp time) const;
  // None for a reading that would give a false rate.
  std::optional<Resources> cut(Timestamp time, Resources resources);

 private:
  struct Pause {
    Timestamp begin;
    Timestamp end;
    Duration earlier_ones{};  // their total length
  };
  const Pause* last_before(Timestamp time) const;

  std::vector<Pause> pauses_;
  std::optional<Timestamp> last_reading_;
  Duration profiler_time_{};
  Duration profiler_time_in_pauses_{};
};

}  // namespace rsvp
