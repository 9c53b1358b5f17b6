#pragma once

#include <libproc.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

// What can be learned of a process without its task port.
namespace rsvp::macos {

struct ProcessFacts {
  Pid parent;
  std::string name;  // cut to 16 bytes
  std::uint32_t user = 0;
  std::uint64_t started_at = 0;  // microseconds since 1970
  bool is_exiting = false;
  bool is_translated = false;  // by Rosetta
  bool has_execed = false;
};

// Of any user's process. Nothing once its parent has collected it.
std::optional<ProcessFacts> facts_of(Pid pid);

// A program that rsvp has launched is a fork of rsvp until its exec.
bool awaits_launch(const ProcessFacts& facts);

// Empty once it has exited.
std::string executable_of(Pid pid);

std::vector<std::string> arguments_of(Pid pid);

// It outlasts the exit, until the parent has collected it. Another user's takes root.
std::optional<rusage_info_v2> usage_of(Pid pid);

// A tick is a nanosecond on Intel's CPUs, but not on Apple's.
Duration duration_of_ticks(std::uint64_t ticks);

}  // namespace rsvp::macos
