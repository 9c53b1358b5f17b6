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
    // As the header numbers them.
    Frame = 1,
    SceneBegin,
    SceneEnd,
    TransactionBegin,
    TransactionEnd,
    HandOff,
    TakeUp,
    // From the reader, where the gap ends.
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
  bool is_damage = false;                // of a gap: not an overrun
  std::vector<std::string> open_scenes;  // after a SceneGap, the outermost first
};

}  // namespace rsvp
