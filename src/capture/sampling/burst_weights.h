#pragma once

#include <algorithm>
#include <unordered_map>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

// How many samples one from a burst stands for. A burst slows the threads that switch and no others, so they
// would get too small a share. Each thread's samples are therefore scaled to the time that it has really
// used. The ratio spans many bursts: within one, it would give the work of a rest to whatever happened to be
// seen. Time that is still uncounted is made up over the same span.
//
// A burst stands for the rest that follows it. So it adds no more than the uncounted time and the thread's
// usual time in a cycle. The ratio alone could add far more, if a thread's first work fell into a rest.
class BurstWeights {
 public:
  void add_time(Tid tid, Duration used) {
    Thread& thread = threads_[tid];
    thread.used += to_seconds(used);
    thread.uncounted += used;
  }
  void forget(Tid tid) { threads_.erase(tid); }
  void clear() { threads_.clear(); }

  // The ratios change only here, after whole cycles of a burst and a rest.
  void begin_burst() {
    for (auto& [tid, thread] : threads_) {
      const double owed = std::max(0.0, thread.used + to_seconds(thread.uncounted));
      thread.ratio = (owed + kPriorSeconds) / (thread.sampled + kPriorSeconds);
      thread.may_add = std::max(Duration{}, thread.uncounted + thread.usual);
      thread.cycles = thread.cycles * kKeptEachCycle + 1;
      thread.usual = from_seconds(thread.used / thread.cycles);
      thread.used *= kKeptEachCycle;
      thread.sampled *= kKeptEachCycle;
    }
  }

  int count_of_sample(Tid tid, Duration weight) {
    Thread& thread = threads_[tid];
    thread.sampled += to_seconds(weight);
    thread.remainder += thread.ratio;
    int count = static_cast<int>(thread.remainder);
    thread.remainder -= count;
    count = std::min(count, 1 + static_cast<int>(thread.may_add / weight));
    if (count > 1) thread.may_add -= weight * (count - 1);
    thread.uncounted -= weight * count;
    return count;
  }

 private:
  // A sample's worth is added to both sides, since a thread may have had none yet.
  static constexpr double kPriorSeconds = 0.001;
  static constexpr double kKeptEachCycle = 0.97;

  struct Thread {
    double used = 0;
    double sampled = 0;
    double cycles = 0;
    double ratio = 1;
    double remainder = 0.5;
    Duration uncounted{};
    Duration usual{};    // in a cycle, before the last one
    Duration may_add{};  // in this burst
  };

  std::unordered_map<Tid, Thread> threads_;
};

}  // namespace rsvp
