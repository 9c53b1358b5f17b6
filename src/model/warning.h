#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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
  Recording,
  Heap
};

// Reports something that rsvp cannot deliver. Create one with model/warn.h, and test its code, not its text.
struct Warning {
  std::string code;  // a row of warning_table.h
  Topic topic = Topic::Sampling;
  std::vector<std::string> arguments;

  bool operator==(const Warning&) const = default;
};

bool is_known_warning(std::string_view code);

// The sentence, safe to print.
std::string text_of(const Warning& warning);

}  // namespace rsvp
