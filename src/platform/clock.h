#pragma once

#include <ctime>

#include "model/time.h"

namespace rsvp {

inline Duration to_duration(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

inline timespec to_timespec(Duration duration) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
  return {seconds.count(), (duration - seconds).count()};
}

inline Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return to_duration(time);
}

inline Timestamp monotonic_now() {
  return Timestamp(read_clock(CLOCK_MONOTONIC));
}
inline Duration own_cpu_time() {
  return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

}  // namespace rsvp
