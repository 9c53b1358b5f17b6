#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "analysis/paths/likely_waker.h"
#include "analysis/paths/step_tree.h"

namespace rsvp {

// Finds the critical path of a whole run. That cannot be walked back from the end as an episode's is, because
// by then most switches and samples are gone. So it is built forwards: each thread has the path that leads to
// its present, and a thread that is created or woken takes over the path of the one that did so.
//
//   make    =+=+.......+=+...........+=      = running
//   cc a     +=========+ |           |       . waiting
//   cc b       +=======|=====        |
//   ld                   +===========+
//
// When ld wakes make for the last time, it hands over make, cc a, make, ld. Nothing holds the path of cc b
// then, and it is dropped. Whichever path the root has at its end is the run's.
class RunPathTracker {
 public:
  // The timelines must log their changes, and have been settled up to `until`.
  void catch_up(Timestamp until, const Snapshot& state, Timelines& timelines);
  // Call after the last catch-up. Null if nothing was seen of the root.
  std::shared_ptr<const RunPath> finish(Timestamp until, const Snapshot& state,
                                        const Timelines& timelines) &&;

  void add_threads_in_use(std::unordered_set<ThreadId>& threads) const;
  void move_stacks(const StackMove& move);

 private:
  // Invariant: if it has a path, `shared` and then `own` cover the time from the start of the run to `since`.
  struct ThreadPath {
    ThreadId thread;
    ProcessId process;
    bool is_main = false;
    bool has_path = false;  // not if its creation was missed, until a thread that has one wakes it
    bool has_ended = false;
    Activity activity = Activity::Unknown;
    Timestamp since;
    Duration sampled_since{};
    StepTree::NodeId shared;
    RunStep own;

    // On the whole path: all waits, and the time in which a link to another thread may have been missed.
    Duration waited{};
    Duration unexplained{};
    // Since the path came to this thread.
    Duration ran_here{};
    Duration waited_here{};
  };
  class Round;

  void follow_until(Timestamp until, const Snapshot& state, const Timelines& timelines);
  void compact(const Snapshot& state);

  StepTree tree_;
  std::unordered_map<ThreadId, ThreadPath> threads_;
  std::deque<std::pair<Timestamp, ThreadId>> ended_;  // of those in `threads_`, the earliest first
  std::vector<ThreadChange> changes_;                 // that are still to be followed, by time
  Timestamp followed_until_ = Timestamp::min();
  std::uint32_t samples_ = 0;
  struct RootEnd {
    Timestamp time;
    bool is_main = false;
    StepTree::NodeId path;
  };
  std::optional<RootEnd> root_end_;
};

}  // namespace rsvp
