#pragma once

#include <optional>
#include <vector>

#include "base/time.h"

namespace rsvp {

// The median, and the median absolute deviation. A few hitches affect neither.
struct Spread {
  Duration median{};
  Duration deviation{};

  bool is_steady() const { return deviation <= median / 10; }
};

// There must be at least one.
Spread spread_of(std::vector<Duration> lengths);

// Estimates the expected length of a frame from the recent ones.
class Pace {
 public:
  std::optional<Duration> expected() const { return expected_; }

  void start_from(std::vector<Duration> lengths);
  // start_from() must have been called.
  void follow(Duration length, bool dropped);

 private:
  void update();

  std::vector<Duration> lengths_;  // oldest first
  std::optional<Duration> expected_;
  Duration behind_{};  // what a loop with fixed deadlines has yet to make up for
  bool last_dropped_ = false;
  std::size_t faster_in_a_row_ = 0;
  std::size_t since_update_ = 0;
};

}  // namespace rsvp
