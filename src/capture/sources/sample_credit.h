#pragma once

#include <algorithm>

#include "base/time.h"

namespace rsvp {

// Keeps a thread's samples in proportion to its CPU time when rsvp itself picks the moments. Normally a
// thread that is caught running gets one sample. Only when it has drifted from its CPU time by more than
// chance would explain is a sample skipped, or counted more than once.
class SampleCredit {
 public:
  static constexpr int kTolerance = 2;
  // One stack never stands for more periods than this. Time beyond it is missed, and shown as lost.
  static constexpr int kMaxCount = 8;

  void earn(Duration cpu_time, Duration period) {
    unseen_ = {};
    owed_ = std::min(owed_ + cpu_time, period * (kTolerance + kMaxCount));
  }

  // The thread's clock stands still while it runs undisturbed, until the next scheduler tick.
  void presume_running(Duration time) { unseen_ += time; }

  bool may_sample(Duration period) const { return owed_ + unseen_ > -kTolerance * period; }

  // How many samples the next stack counts as.
  int spend(Duration period) {
    const int count =
        static_cast<int>(std::clamp<Duration::rep>(owed_ / period - kTolerance + 1, 1, kMaxCount));
    owed_ -= period * count;
    return count;
  }

 private:
  Duration owed_{};
  Duration unseen_{};
};

}  // namespace rsvp
