#pragma once

#include <ctime>

#include "base/time.h"

namespace rsvp {

inline Duration to_duration(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

inline timespec to_timespec(Duration duration) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
  return {static_cast<time_t>(seconds.count()), static_cast<long>((duration - seconds).count())};
}

inline Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return to_duration(time);
}

// The markers of rsvp.h use the same clock.
#ifdef __APPLE__
inline constexpr clockid_t kMonotonicClock = CLOCK_UPTIME_RAW;  // its CLOCK_MONOTONIC counts microseconds
#else
inline constexpr clockid_t kMonotonicClock = CLOCK_MONOTONIC;
#endif

inline Timestamp monotonic_now() {
  return Timestamp(read_clock(kMonotonicClock));
}
// Capture is handed its time through this, so that tests can set it.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Timestamp now() const { return monotonic_now(); }
  // Of the calling thread, for work that limits its own cost.
  virtual Duration cpu_time() const { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
};

inline Duration own_cpu_time() {
  return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

}  // namespace rsvp
