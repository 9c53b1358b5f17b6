#pragma once

#include <vector>

#include "analysis/snapshot.h"

namespace rsvp {

// No loop paces itself by sleeping longer than this for events.
inline constexpr Duration kLongestPacingWait = std::chrono::milliseconds(110);

// The waits of one frame that bear on whether it was late or idle.
struct FrameWaits {
  struct Span {
    Timestamp begin;
    Timestamp end;
  };

  std::vector<Span> for_input;  // or for a timer, which looks the same; oldest first
  bool are_rough = false;  // the path summed many, so only their total is exact
 Duration unknown{};

  Duration input_time() const;
};

FrameWaits waits_of(const Snapshot& snapshot, const EpisodeSource& episodes, ThreadId thread, Timestamp begin, Timestamp end);

}  // namespace rsvp
