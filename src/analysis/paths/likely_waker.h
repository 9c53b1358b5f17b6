#pragma once

#include <optional>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

// Where wake-ups cannot be seen, the switches around the end of a wait for a lock often leave one candidate.
class WakerInference {
 public:
  // For waits that end after `since`.
  WakerInference(const Snapshot& state, const Timelines& timelines, Timestamp since)
      : state_(state), timelines_(timelines), since_(since) {}

  struct WakeUp {
    ThreadId waker;
    Timestamp time;  // the latest that is possible; from then on the woken thread lacked only a CPU
  };
  // Nothing unless the evidence points to exactly one thread. At `end` the woken thread ran again.
  std::optional<WakeUp> likely_wake_up(ThreadId thread, const Timeline::Entry& wait, Timestamp end);

 private:
  using Candidates = std::vector<std::pair<ThreadId, const Timeline*>>;
  const Candidates& active_threads();

  const Snapshot& state_;
  const Timelines& timelines_;
  Timestamp since_;
  std::optional<Candidates> active_;
};

}  // namespace rsvp
