#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

using MarkerRingId = Id<struct MarkerRingTag>;

// A call to rsvp.h, or a gap among them.
struct Mark {
  enum class Kind : std::uint8_t {
    // Numbered as in rsvp.h.
    Frame = 1,
    SceneBegin,
    SceneEnd,
    TransactionBegin,
    TransactionEnd,
    HandOff,
    TakeUp,
    // Made by rsvp itself. A gap has the time at which it ends.
    FrameGap,
    SceneGap,
    WorkGap,
    Exec,
  };

  Kind kind = Kind::Frame;
  Timestamp time;
  MarkerRingId ring;
  Tid tid;                  // as the target knows it
  std::uint64_t value = 0;  // an id, the expected nanoseconds, or how many are missing (0 if unknown)
  std::string name;
  bool is_damage = false;                // for a gap: caused by damage, not by an overrun
  std::vector<std::string> open_scenes;  // after a SceneGap, the outermost first
};

}  // namespace rsvp
