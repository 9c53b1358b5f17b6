#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/time.h"

namespace rsvp {

// Whether to sample by each thread's clock or each CPU's. A thread's timer is stopped and started at each of
// its switches, which costs about as much as a sample. The CPUs' timers tick for other programs too. So this
// takes the CPUs' only when that is clearly less work for the machine as a whole.
class ClockChoice {
 public:
  explicit ClockChoice(unsigned cpus) : cpus_(cpus) {}

  bool is_on_cpus() const { return is_on_cpus_; }

  // With the target's switches since the last call. True if the choice has just changed.
  bool update(Timestamp now, std::uint64_t switches, unsigned rate_hz) {
    const double seconds = to_seconds(now - std::exchange(updated_at_, now));
    const double worthwhile = std::max(kLeastSwitchesPerSecond, 2.0 * rate_hz * cpus_) * seconds;
    const bool prefers_cpus = static_cast<double>(switches) > (is_on_cpus_ ? worthwhile / 2 : worthwhile);
    if (prefers_cpus == is_on_cpus_ || is_settled_) agreed_at_ = now;
    if (now - agreed_at_ < (is_on_cpus_ ? kTimeToReturn : kTimeToLeave)) return false;
    agreed_at_ = now;
    is_on_cpus_ = prefers_cpus;
    return true;
  }

  // Undoes a change that failed. No other is tried afterwards.
  void take_back() {
    is_on_cpus_ = !is_on_cpus_;
    is_settled_ = true;
  }

 private:
  static constexpr double kLeastSwitchesPerSecond = 5000;
  static constexpr Duration kTimeToLeave = std::chrono::milliseconds(250);
  static constexpr Duration kTimeToReturn = std::chrono::seconds(5);

  unsigned cpus_;
  bool is_on_cpus_ = false;
  bool is_settled_ = false;
  Timestamp updated_at_;
  Timestamp agreed_at_;
};

}  // namespace rsvp
