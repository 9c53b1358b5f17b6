#pragma once

#include <cstdint>

namespace rsvp {

// The part of the window or report that a warning concerns.
enum class Topic : std::uint8_t {
  Sampling,
  Cpu,
  Io,
  Threads,
  Stacks,
  Names,
  Source,
  Frames,
  Waits,
  Transactions,
  Memory,
  Kernel,
  Recording
};

}  // namespace rsvp
