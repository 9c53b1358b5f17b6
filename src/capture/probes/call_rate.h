#pragma once

#include <utility>

#include "base/token_bucket.h"

namespace rsvp {

// Detects a probe that is hit so often that it slows the target. A short burst is allowed.
class CallRate {
 public:
  static constexpr int kMaxPerSecond = 10'000;

  // False once there have been too many.
  bool admit(Timestamp time) {
    if (std::exchange(follows_loss_, false)) calls_.skip_to(time);
    calls_.update(time);
    calls_.spend(1);
    return calls_.share_left() >= 0;
  }

  // The time in which hits were lost must not earn credit.
  void note_loss() { follows_loss_ = true; }

 private:
  TokenBucket calls_{kMaxPerSecond, std::chrono::milliseconds(100)};
  bool follows_loss_ = false;
};

}  // namespace rsvp
