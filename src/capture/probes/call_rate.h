#pragma once

#include <algorithm>
#include <utility>

#include "base/time.h"

namespace rsvp {

// Tells when a probe is hit so often that it slows the target. A short burst is let through.
class CallRate {
 public:
  static constexpr int kMaxPerSecond = 10'000;
  static constexpr int kMaxBurst = 1000;

  // False once there have been too many.
  bool admit(Timestamp time) {
    constexpr Duration kAllowance = Duration(std::chrono::seconds(1)) / kMaxPerSecond;
    const Duration passed = time - std::exchange(last_, time);
    if (!std::exchange(follows_loss_, false)) debt_ -= std::clamp(passed, Duration{}, debt_);
    debt_ += kAllowance;
    return debt_ <= kMaxBurst * kAllowance;
  }

  // Time whose hits were lost was not quiet.
  void note_loss() { follows_loss_ = true; }

 private:
  Timestamp last_;
  Duration debt_{};
  bool follows_loss_ = false;
};

}  // namespace rsvp
