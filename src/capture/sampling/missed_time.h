#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "base/time.h"

namespace rsvp {

// Compares the CPU time that the target used with the time that samples and known losses stand for. Whatever
// the cause, a shortfall beyond the noise of the two clocks is samples that are missing.
class MissedTime {
 public:
  void account(Timestamp at, Duration time) { accounted_.emplace_back(at, time); }
  // CPU time since the last call.
  void note_use(Timestamp at, Duration time) { used_.emplace_back(at, time); }

  // Judges the time up to `until`, which must all have been accounted for by now, and returns how many
  // samples were missed. `noise` is the share of CPU time that may go unaccounted without counting as missed.
  std::uint64_t settle(Timestamp until, double noise, Duration period);

 private:
  std::vector<std::pair<Timestamp, Duration>> accounted_;
  std::deque<std::pair<Timestamp, Duration>> used_;
  Duration shortfall_{};
  Duration allowance_{};
};

}  // namespace rsvp
