#pragma once

#include "capture/frame_feed.h"
#include "capture/loaded_binaries.h"
#include "capture/thread_registry.h"

namespace rsvp {

// Finds the rings of rsvp.h in the target, and turns their marks into events.
class MarkerWatch {
 public:
  MarkerWatch(const Process& /*process*/, Outbox& /*outbox*/, ThreadRegistry& /*registry*/,
              FrameFeed& /*frames*/) {}

  void note_binaries(const LoadedBinaries::Changes& /*changes*/) {}
  void collect() {}
};

}  // namespace rsvp
