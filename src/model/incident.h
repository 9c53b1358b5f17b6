#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace rsvp {

// Something that went wrong in a watched program.
struct Incident {
  enum class Kind : std::uint8_t {
    Unknown,
    Hitch,
    SlowCall,
    SlowRequest,
    Stall,  // of an event loop
    Hang,   // any of those that has not ended
    Deadlock,
    Crash,
    MemoryJump,
    Requested,  // by the user
  };

  Kind kind = Kind::Unknown;
  Timestamp begin;
  Duration length{};
  std::uint64_t bytes = 0;  // of a jump in memory
  std::string cause;        // the same for all its repeats: "autosave"
  // It is kept in words, since the watcher knew more of the program's usual figures than a recording does.
  std::string sentence;
  Duration lost{};  // the part of its length that is beyond the usual
};

// Scripts depend on these: they are in file names and in JSON.
inline constexpr auto kIncidentKeys =
    std::to_array<std::string_view>({"unknown", "hitch", "slow-call", "slow-request", "stall", "hang",
                                     "deadlock", "crash", "memory-jump", "requested"});

inline std::string_view key_of(Incident::Kind kind) {
  return kIncidentKeys.at(static_cast<std::size_t>(kind));
}

}  // namespace rsvp
