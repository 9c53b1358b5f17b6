#pragma once

#include <algorithm>
#include <cstdint>

#include "model/time.h"

namespace rsvp {

// Compares the CPU time that the target used with the time that samples and known losses stand for. Whatever
// the cause, a shortfall beyond the noise of the two clocks is samples that are missing.
class MissedTime {
 public:
  void account(Duration time) { shortfall_ -= time; }

  // `noise` is the share of `used` that may go unaccounted without being missed. Returns how many samples
  // were.
  std::uint64_t settle(Duration used, double noise, Duration period) {
    // CPU time comes in scheduler ticks, and each thread carries part of a period.
    const Duration slack = std::chrono::milliseconds(25) + 10 * period;
    shortfall_ += used;
    allowance_ += std::chrono::duration_cast<Duration>(used * noise);
    if (shortfall_ > allowance_ + slack) {
      const auto missed = shortfall_ / period;
      shortfall_ -= missed * period;
      allowance_ = {};
      return static_cast<std::uint64_t>(missed);
    }
    // Neither a surplus nor an unused allowance is saved up to hide a later loss.
    const Duration forgiven = std::clamp(shortfall_, Duration{}, std::max(Duration{}, allowance_ - slack));
    shortfall_ = std::max(shortfall_ - forgiven, -slack);
    allowance_ = std::min(allowance_, slack);
    return 0;
  }

 private:
  Duration shortfall_{};
  Duration allowance_{};
};

}  // namespace rsvp
