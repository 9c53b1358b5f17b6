#pragma once

#include "analysis/snapshot.h"
#include "model/events.h"

namespace rsvp {

// Judges frames once the history has caught up with them, and keeps the snapshot's FrameRecord.
class FrameLedger {
 public:
  void add(Timestamp /*time*/, const FrameSourceChanged& /*event*/) {}
  void add(Timestamp /*time*/, const FrameEnded& /*event*/) {}
  void add(Timestamp /*time*/, const FramesLost& /*event*/) {}
  void add(Timestamp /*time*/, const SceneBegan& /*event*/) {}
  void add(Timestamp /*time*/, const SceneEnded& /*event*/) {}

  // `state` has its stack rows and names. Returns what is to be warned of.
  std::vector<Warning> catch_up(Timestamp /*until*/, bool /*is_last*/, Snapshot& /*state*/,
                                EpisodeSource& /*episodes*/) {
    return {};
  }

  void move_stacks(FrameRecord& /*record*/, const StackMove& /*move*/) {}
};

}  // namespace rsvp
