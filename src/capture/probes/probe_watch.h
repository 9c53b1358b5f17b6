#pragma once

#include <string>
#include <vector>

#include "capture/frame_feed.h"
#include "capture/loaded_binaries.h"
#include "capture/thread_registry.h"

namespace rsvp {

// The functions that the user has named.
struct ProbeOptions {
  std::string frame_function;
  std::vector<std::string> transactions;
  std::vector<std::string> inputs;
};

// Watches calls in the target, and turns them into frames, inputs and transactions.
class ProbeWatch {
 public:
  ProbeWatch(const Process& /*process*/, const ProbeOptions& /*options*/, Outbox& /*outbox*/,
             ThreadRegistry& /*registry*/, FrameFeed& /*frames*/) {}

  void note_binaries(const LoadedBinaries::Changes& /*changes*/) {}
  // It outranks every other source. An empty name takes the choice back.
  void choose_frame_function(const std::string& /*name*/) {}
  void collect() {}
};

}  // namespace rsvp
