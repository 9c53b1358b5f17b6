#pragma once

#include <chrono>
#include <string>

#include "base/time.h"

namespace rsvp {

using Date = std::chrono::time_point<std::chrono::system_clock, Duration>;

// When and where a run took place. Text that the system does not tell is empty.
struct Origin {
  Duration since_1970{};  // at the time of its event; in a snapshot, at the start
  std::string host;
  std::string kernel;     // "Linux 6.1.0-18-amd64"
  std::string cpu;        // the processor's model
  std::uint64_t run = 0;  // a random number, which all recordings of one run share

  Date date() const { return Date(since_1970); }
};

}  // namespace rsvp
