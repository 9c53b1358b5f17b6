#pragma once

#include <unordered_map>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

// How many samples one from a burst stands for. A burst slows the threads that switch and no others, so they
// would get too small a share. Each thread's samples are therefore scaled to the time that it has really
// used. The ratio spans many bursts: within one, it would give the work of a rest to whatever happened to be
// seen.
class BurstWeights {
 public:
  void add_time(Tid tid, Duration used) { threads_[tid].used += to_seconds(used); }
  void forget(Tid tid) { threads_.erase(tid); }
  void clear() { threads_.clear(); }

  // The ratios change only here, after whole cycles of a burst and a rest.
  void begin_burst() {
    for (auto& [tid, thread] : threads_) {
      thread.ratio = (thread.used + kPriorSeconds) / (thread.sampled + kPriorSeconds);
      thread.used *= kKeptEachCycle;
      thread.sampled *= kKeptEachCycle;
    }
  }

  int count_of_sample(Tid tid, Duration weight) {
    Thread& thread = threads_[tid];
    thread.sampled += to_seconds(weight);
    thread.remainder += thread.ratio;
    const int count = static_cast<int>(thread.remainder);
    thread.remainder -= count;
    return count;
  }

 private:
  // A sample's worth is added to both sides, since a thread may have had none yet.
  static constexpr double kPriorSeconds = 0.001;
  static constexpr double kKeptEachCycle = 0.97;

  struct Thread {
    double used = 0;
    double sampled = 0;
    double ratio = 1;
    double remainder = 0.5;
  };

  std::unordered_map<Tid, Thread> threads_;
};

}  // namespace rsvp
