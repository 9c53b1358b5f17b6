#pragma once

#include <set>
#include <unordered_map>

#include "model/ids.h"
#include "model/time.h"

namespace rsvp {

// Decides, for `auto`, which threads are sampled by ptrace because perf cannot serve them.
class Handover {
 public:
  // Notes a perf sample. True once so many were cut short that the thread should move.
  bool note_perf_stack(Tid tid, bool too_short);

  void move(Tid tid, Timestamp now);
  // A ptrace sample that perf would not have got whole.
  void note_deep_stack(Tid tid, Timestamp time);
  // For good, because stopping it does harm.
  void keep_on_perf(Tid tid);
  bool must_stay(Tid tid) const { return kept_.contains(tid); }
  void forget(Tid tid);
  // Gives back to perf the threads that have not needed ptrace for a while, or all of them.
  void return_shallow(Timestamp now);
  void return_all();

  // Each moment of a thread belongs to one sampler, so that none counts twice.
  bool is_on_ptrace(Tid tid, Timestamp time) const;
  std::set<Tid> moved() const;

 private:
  struct Move {
    Timestamp since;
    Timestamp needed_at;
  };

  std::unordered_map<Tid, double> recent_short_copies_;
  std::unordered_map<Tid, Move> moves_;
  std::set<Tid> kept_;
};

}  // namespace rsvp
