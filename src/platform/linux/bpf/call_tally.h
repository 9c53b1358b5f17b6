#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/time.h"
#include "model/process.h"

namespace rsvp {

// Adds up the target's system calls, and decides when they are counted. Counting slows the calls of every
// program, and may cost 0.5% of a core on average. So the machine's calls are paid from an allowance that
// grows with time, and counting pauses while that is overdrawn. What was saved up pays for a burst: a pause
// right after each would take the burst's rate for the usual one.
class CallTally {
 public:
  const SystemCallCount& total() const { return total_; }
  bool should_count() const { return allowance_ >= 0; }

  void add_counted(Duration interval, std::uint64_t of_target, std::uint64_t of_machine) {
    if (std::exchange(has_paused_, false) || allowance_ >= kMostSaved) recent_ = {};
    total_.calls += of_target;
    recent_ = {recent_.calls + of_target, recent_.time + interval};
    allowance_ =
        std::clamp(allowance_ + kAffordablePerSecond * to_seconds(interval) - static_cast<double>(of_machine),
                   -kMostOwed, kMostSaved);
  }

  // The recent rate is taken to go on. That is an estimate even at a rate of 0, since other programs can
  // cause a pause while the target is idle.
  void add_uncounted(Duration interval) {
    const double seconds = std::max(0.0, to_seconds(interval));
    // A burst in a very short interval says little about the rate.
    total_.calls += static_cast<std::uint64_t>(static_cast<double>(recent_.calls) * seconds /
                                               std::max(to_seconds(recent_.time), 0.05));
    ++total_.estimates;
    allowance_ += kAffordablePerSecond * seconds;
    has_paused_ = true;
  }

 private:
  static constexpr double kAffordablePerSecond = 15'000;
  static constexpr double kMostSaved = 10 * kAffordablePerSecond;
  static constexpr double kMostOwed = 3 * kAffordablePerSecond;

  struct Counted {
    std::uint64_t calls = 0;
    Duration time{};
  };

  SystemCallCount total_;
  Counted recent_;  // since the last pause, or since the allowance was full
  double allowance_ = kMostSaved;
  bool has_paused_ = false;
};

}  // namespace rsvp
