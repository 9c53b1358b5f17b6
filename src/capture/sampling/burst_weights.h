#pragma once

#include <algorithm>
#include <unordered_map>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

// How many samples one from a burst stands for. A burst slows the threads that switch and no others, so they
// would get too small a share. Each thread's samples are therefore scaled to the time that it has really
// used. The ratio spans many bursts: within one, it would give the work of a rest to whatever happened to be
// seen.
// And it adds no more than the time that is still uncounted, since a thread's first work may fall into a
// rest.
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
      thread.ratio = (thread.used + kPriorSeconds) / (thread.sampled + kPriorSeconds);
      thread.may_add = std::max(Duration{}, thread.uncounted);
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
    double ratio = 1;
    double remainder = 0.5;
    Duration uncounted{};
    Duration may_add{};  // in this burst
  };

  std::unordered_map<Tid, Thread> threads_;
};

}  // namespace rsvp
