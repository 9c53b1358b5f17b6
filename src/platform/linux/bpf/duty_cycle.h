#pragma once

#include <algorithm>

namespace rsvp {

// Keeps the cost of a counter to 0.5% of a core. At n times the rate that this allows, the counter is off for
// n readings after each one, and its owner extrapolates the last rate over those.
class DutyCycle {
 public:
  DutyCycle(double affordable_per_second, double most_skipped)
      : affordable_(affordable_per_second), most_skipped_(most_skipped) {}

  // A burst in a very short interval says little about the rate.
  static double rate_of(double count, double seconds) { return count / std::max(seconds, 0.05); }

  bool is_off() const { return to_skip_ > 0; }
  // True if the counter is to be turned off.
  bool note_rate(double per_second) {
    to_skip_ = static_cast<unsigned>(std::min(most_skipped_, per_second / affordable_));
    return is_off();
  }
  // True if it is to be turned on again.
  bool skip_reading() { return --to_skip_ == 0; }

 private:
  double affordable_;
  double most_skipped_;
  unsigned to_skip_ = 0;
};

}  // namespace rsvp
