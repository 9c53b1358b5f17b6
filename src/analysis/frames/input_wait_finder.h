#pragma once

#include <optional>
#include <vector>

#include "analysis/frames/frame_waits.h"

namespace rsvp {

// A loop may take its input from a read or a condition variable. Such a wait looks like one that makes a
// frame late, except that the frames around it spend their time in the same place.
class InputWaitFinder {
 public:
  void note_frame(const FrameSpan& frame);

  // Where this frame waited for input, if it did so in a call that does not show it.
  InputWaitSite find(const Snapshot& snapshot, const EpisodeSource& episodes, const Episode& frame);

 private:
  std::vector<FrameSpan> latest_;    // oldest first
  std::optional<WaitPlace> proven_;  // remembered, as a burst of input has no waits to compare
};

}  // namespace rsvp
