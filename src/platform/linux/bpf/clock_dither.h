#pragma once

#include <algorithm>
#include <random>

#include "base/time.h"

namespace rsvp {

// Varies a clock's period, since an even clock stays in step with some loop, and then samples only a few
// points of it. The clock runs fast for a stretch and as much too slow for another, in either order. It keeps
// away from the mean itself, which is close to the round periods that most timers have.
class ClockDither {
 public:
  struct Setting {
    Duration period;
    Duration weight;  // of each tick
  };

  ClockDither(Duration mean, Timestamp now)
      : mean_(mean), due_(now), random_(static_cast<std::uint32_t>(now.time_since_epoch().count())) {}

  Duration mean() const { return mean_; }
  Timestamp due() const { return due_; }

  // Setting a period restarts the kernel's timer, which drops half a tick on average. The stretch's other
  // ticks make up for that.
  Setting next(Timestamp now) {
    plan_next(now);
    is_first_of_pair_ = !is_first_of_pair_;
    offset_ = is_first_of_pair_ ? random_offset() : -offset_;
    const double rate = 1 + offset_;
    const double dropped = 0.5 * to_seconds(mean_) / to_seconds(due_ - now);
    return {std::chrono::round<Duration>(mean_ / (rate + dropped)),
            std::chrono::round<Duration>(mean_ / rate)};
  }

 private:
  static constexpr int kLeastTicks = 50;
  static constexpr Duration kLeastStretch = std::chrono::milliseconds(50);

  // At a random instant, or the first ticks of every stretch would fall on the same point of some loop.
  void plan_next(Timestamp now) {
    const Duration least = std::max(kLeastStretch, kLeastTicks * mean_);
    due_ = now + std::chrono::round<Duration>(least * std::uniform_real_distribution(1.0, 1.1)(random_));
  }

  // A narrow range would leave the loops that lie within it nearly in step.
  double random_offset() {
    const double offset = std::uniform_real_distribution(0.04, 0.2)(random_);
    return std::bernoulli_distribution()(random_) ? offset : -offset;
  }

  Duration mean_;
  Timestamp due_;
  std::minstd_rand random_;
  double offset_ = 0;
  bool is_first_of_pair_ = false;
};

}  // namespace rsvp
