#pragma once

#include <algorithm>
#include <random>

#include "base/time.h"

namespace rsvp {

// Varies a clock's period, since an even clock stays in step with some loop, and then samples only a few
// points of it. For each stretch the clock runs too fast by a random amount, and only a share of its ticks
// become samples. So the rate of samples stays as asked, and they all weigh the same.
class ClockDither {
 public:
  struct Setting {
    Duration period;
    double sampled_share;  // of the ticks
  };

  ClockDither(Duration sample_period, Timestamp now)
      : sample_period_(sample_period),
        due_(now),
        random_(static_cast<std::uint32_t>(now.time_since_epoch().count())) {}

  Timestamp due() const { return due_; }

  Setting next(Timestamp now) {
    // At a random instant, or the first ticks of every stretch would fall on the same point of some loop.
    const double stretch =
        to_seconds(std::max(kLeastStretch, kLeastTicks * sample_period_)) * between(1, 1.1);
    due_ = now + from_seconds(stretch);
    // A narrow range would leave the loops that lie within it nearly in step. This one keeps away from the
    // samples' own period, which is close to the round periods that most timers have.
    const double speed = between(1.04, 1.24);
    // Setting a period restarts the kernel's timer, which drops half a tick on average.
    const double dropped = 0.5 * to_seconds(sample_period_) / stretch;
    return {std::chrono::round<Duration>(sample_period_ / (speed + dropped)), 1 / speed};
  }

 private:
  static constexpr int kLeastTicks = 50;
  static constexpr Duration kLeastStretch = std::chrono::milliseconds(50);

  double between(double least, double most) { return std::uniform_real_distribution(least, most)(random_); }

  Duration sample_period_;
  Timestamp due_;
  std::minstd_rand random_;
};

}  // namespace rsvp
