#pragma once

#include <optional>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

// Infers who ended a wait for a lock or condition when the kernel does not say, as without root. The waker
// must have run shortly before the woken thread did, and it often blocks right after handing over:
//
//   waiter   ===...........................=====      = running
//   worker   .....=======================.......      . waiting
//   ticker   ..==........==........==.........==
//
// The worker is the only thread that finished just before the wait ended, so it is taken for the waker. One
// that sleeps or keeps blocking in one place, like the ticker, does not count as finished. Weaker evidence
// is accepted only for waits that cannot time out. A wrong link misleads more than none, so a tie gives none.
class WakerInference {
 public:
  // For waits that end after `since`.
  WakerInference(const Snapshot& state, const Timelines& timelines, Timestamp since)
      : state_(state), timelines_(timelines), since_(since) {}

  struct WakeUp {
    ThreadId waker;
    Timestamp time;  // the latest possible; after it the woken thread only lacked a CPU
  };
  // `end` is when the woken thread ran again.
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
