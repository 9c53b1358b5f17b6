#pragma once

#include <algorithm>
#include <optional>

#include "base/time.h"

namespace rsvp {

// Limits expensive work to an average rate, while allowing bursts. It closes when the credit goes negative,
// and reopens once there is enough for a useful interval. It refills more slowly while closed, since
// intermittent data is worth less than continuous data.
class TokenBucket {
 public:
  // It holds at most `burst` worth of credit.
  TokenBucket(double per_second, Duration burst)
      : per_second_(per_second), most_(per_second * to_seconds(burst)), credit_(most_) {}

  void spend(double count) { credit_ = std::max(credit_ - count, -per_second_ * kMaxDebtSeconds); }

  void overdraw() {
    credit_ = -per_second_ * kMaxDebtSeconds;
    is_open_ = false;
  }

  // True if it has just opened or closed.
  bool update(Timestamp now) {
    const double income = is_open_ ? per_second_ : per_second_ * kIncomeWhileClosed;
    credit_ = std::min(most_, credit_ + income * to_seconds(now - updated_at_.value_or(now)));
    updated_at_ = now;
    const bool was_open = is_open_;
    is_open_ = credit_ >= (was_open ? 0 : per_second_ * kSecondsToReopen);
    return is_open_ != was_open;
  }

  // The skipped time earns no credit.
  void skip_to(Timestamp now) { updated_at_ = now; }

  bool is_open() const { return is_open_; }
  double share_left() const { return credit_ / most_; }

 private:
  static constexpr double kMaxDebtSeconds = 0.25;
  static constexpr double kSecondsToReopen = 0.15;
  static constexpr double kIncomeWhileClosed = 0.25;

  double per_second_;
  double most_;
  double credit_;
  std::optional<Timestamp> updated_at_;
  bool is_open_ = true;
};

}  // namespace rsvp
