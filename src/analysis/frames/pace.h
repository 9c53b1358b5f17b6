#pragma once

#include <optional>
#include <vector>

#include "base/time.h"

namespace rsvp {

// The middle of some lengths, and how far the closer half of them lie from it. Neither minds a few hitches.
struct Spread {
  Duration median{};
  Duration deviation{};

  bool is_steady() const { return deviation <= median / 10; }
};

// There must be at least one.
Spread spread_of(std::vector<Duration> lengths);

// The length that a program's recent frames lead one to expect.
class Pace {
 public:
  std::optional<Duration> expected() const { return expected_; }

  void start_from(std::vector<Duration> lengths);
  // Needs a pace to have started.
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
