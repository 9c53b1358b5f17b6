#pragma once

#include <map>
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
//
// Processes have less to do with each other than threads do, so between them only the strongest evidence
// counts: the end of a child, or being the only thread of all to have finished just then.
class WakerInference {
 public:
  // For waits that end after `since`. Each costs a search of the threads that have been active since then. If
  // those are more than `most_searched`, only the ends of children are looked at.
  WakerInference(const Snapshot& state, const Timelines& timelines, Timestamp since,
                 std::size_t most_searched = SIZE_MAX)
      : state_(state), timelines_(timelines), since_(since), most_searched_(most_searched) {}

  struct WakeUp {
    ThreadId waker;
    Timestamp time;  // the latest possible; after it the woken thread only lacked a CPU
  };
  // `end` is when the woken thread ran again.
  std::optional<WakeUp> likely_wake_up(ThreadId thread, const Timeline::Entry& wait, Timestamp end);

 private:
  struct Candidate {
    ThreadId thread;
    ProcessId process;
    const Timeline* timeline = nullptr;
  };

  void find_candidates();
  std::optional<WakeUp> end_of_child(ProcessId parent, Timestamp from, Timestamp end) const;

  const Snapshot& state_;
  const Timelines& timelines_;
  Timestamp since_;
  std::size_t most_searched_;
  bool has_candidates_ = false;
  std::vector<Candidate> active_;
  std::multimap<std::pair<ProcessId, Timestamp>, Candidate> ended_children_;  // by parent and end
};

}  // namespace rsvp
