#pragma once

#include <cstdint>

#include "base/time.h"

namespace rsvp {

// Samples and the time they stand for. Shares go by time, so they stay true across a change of rate.
struct Tally {
  std::uint64_t samples = 0;
  Duration time{};

  Tally& operator+=(const Tally& other) {
    samples += other.samples;
    time += other.time;
    return *this;
  }
  Tally operator-(const Tally& other) const { return {samples - other.samples, time - other.time}; }
  bool operator==(const Tally&) const = default;

  // From 0 to 1.
  double share_of(const Tally& whole) const {
    return whole.time > Duration{} ? to_seconds(time) / to_seconds(whole.time) : 0;
  }
};

// In memory mode the samples are page faults. Each has the same nominal time, which is only for shares.
constexpr Tally tally_of_faults(std::uint64_t faults) {
  return {faults, Duration(faults * 1000)};
}

}  // namespace rsvp
