#pragma once

#include <chrono>

namespace rsvp {

using Duration = std::chrono::nanoseconds;

// The target machine's monotonic clock. It has no now(), so that logic must be passed the time.
struct TargetClock {};
using Timestamp = std::chrono::time_point<TargetClock, Duration>;

constexpr double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

constexpr Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

constexpr double to_milliseconds(Duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

}  // namespace rsvp
