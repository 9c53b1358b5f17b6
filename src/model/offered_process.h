#pragma once

#include <cstdint>
#include <string>

#include "model/ids.h"

namespace rsvp {

// A process that the user may choose as the target. Its text is printable.
struct OfferedProcess {
  Pid pid;
  std::string name;
  std::string user;
  std::string command_line;
  double load = 0;  // share of one core, just now
  std::uint64_t resident_bytes = 0;
  std::string obstacle;  // why it cannot be profiled, in a few words; empty if it can
};

}  // namespace rsvp
