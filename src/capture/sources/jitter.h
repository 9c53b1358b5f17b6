#pragma once

#include <random>

#include "platform/clock.h"

namespace rsvp {

// Makes intervals irregular, so that they cannot lock in step with periodic work.
class Jitter {
 public:
  // From half of `mean` to one and a half times it.
  Duration around(Duration mean) { return std::chrono::duration_cast<Duration>(mean * factor_(random_)); }

 private:
  // The clock is the seed, since std::random_device can wait for seconds on a machine that has just started.
  std::minstd_rand random_{static_cast<std::uint32_t>(monotonic_now().time_since_epoch().count())};
  std::uniform_real_distribution<double> factor_{0.5, 1.5};
};

}  // namespace rsvp
