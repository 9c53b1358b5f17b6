#pragma once

#include <algorithm>
#include <cstdint>

#include "base/time.h"
#include "model/process.h"

namespace rsvp {

// Adds up the target's system calls, and decides when they are counted. Counting slows the calls of every
// program, and may cost 0.5% of a core. When the whole machine makes n times the calls that this allows,
// counting pauses for n intervals after each one.
class CallTally {
 public:
  const SystemCallCount& total() const { return total_; }
  bool should_count() const { return intervals_to_skip_ == 0; }

  void add_counted(Duration interval, std::uint64_t of_target, std::uint64_t of_machine) {
    // A burst in a very short interval says little about the rate.
    const double seconds = std::max(to_seconds(interval), 0.05);
    total_.calls += of_target;
    calls_per_second_ = static_cast<double>(of_target) / seconds;
    intervals_to_skip_ = static_cast<unsigned>(
        std::min(kMostIntervalsSkipped, static_cast<double>(of_machine) / seconds / kAffordablePerSecond));
  }

  // The last rate is taken to go on. That is an estimate even at a rate of 0, since other programs can cause
  // a pause while the target is idle.
  void add_uncounted(Duration interval) {
    total_.calls += static_cast<std::uint64_t>(calls_per_second_ * std::max(0.0, to_seconds(interval)));
    ++total_.estimates;
    if (intervals_to_skip_ > 0) --intervals_to_skip_;
  }

 private:
  static constexpr double kAffordablePerSecond = 15'000;
  static constexpr double kMostIntervalsSkipped = 30;

  SystemCallCount total_;
  double calls_per_second_ = 0;
  unsigned intervals_to_skip_ = 0;
};

}  // namespace rsvp
