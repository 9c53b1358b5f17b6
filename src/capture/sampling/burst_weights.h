#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

// How many samples one from a burst stands for. A burst slows the threads that switch and no others, so they
// would get too small a share. Each thread's samples are therefore scaled to the time that it has really
// used. The ratio spans many bursts: within one, it would give the work of a rest to whatever happened to be
// seen. Time that is still uncounted is made up over many bursts too.
//
// The ratio alone could add far too much, if a thread's first work fell into a rest. So a burst adds no more
// than the uncounted time, and what its samples will miss of the coming rest if the last two are a guide.
class BurstWeights {
 public:
  void add_time(Tid tid, Duration used) {
    Thread& thread = threads_[tid];
    thread.used += to_seconds(used);
    thread.uncounted += used;
    thread.missed += used;
  }
  void forget(Tid tid) { threads_.erase(tid); }
  void clear() { threads_.clear(); }

  // The ratios change only here, after whole cycles of a burst and a rest.
  void begin_burst() {
    for (auto& [tid, thread] : threads_) {
      // Work that was missed long ago must not go to whatever comes next.
      const Duration owed =
          std::max(Duration{}, std::min(thread.uncounted, thread.missed + thread.missed_before));
      thread.ratio = (thread.used + kRepaymentSpeed * to_seconds(owed) + kPriorSeconds) /
                     (thread.sampled + kPriorSeconds);
      const Duration foreseen = std::max(Duration{}, std::min(thread.missed, thread.missed_before));
      thread.may_add = std::max(Duration{}, thread.uncounted + foreseen);
      thread.missed_before = std::exchange(thread.missed, {});
      thread.used *= kKeptEachCycle;
      thread.sampled *= kKeptEachCycle;
    }
  }

  int count_of_sample(Tid tid, Duration weight) {
    Thread& thread = threads_[tid];
    thread.sampled += to_seconds(weight);
    thread.missed -= weight;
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
  // What is owed is made up in about half of the ratio's span, or a run would mostly end before that.
  static constexpr double kRepaymentSpeed = 2;

  struct Thread {
    double used = 0;
    double sampled = 0;
    double ratio = 1;
    double remainder = 0.5;
    Duration uncounted{};
    Duration missed{};  // by the samples of this cycle, unscaled
    Duration missed_before{};
    Duration may_add{};  // in this burst
  };

  std::unordered_map<Tid, Thread> threads_;
};

}  // namespace rsvp
