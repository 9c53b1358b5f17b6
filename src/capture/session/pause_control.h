#pragma once

#include <memory>

#include "capture/sampling/sample_collector.h"
#include "platform/sources/pause.h"

namespace rsvp {

// Pauses the target on request, and tells how that goes. It belongs to the capture thread.
class PauseControl {
 public:
  PauseControl(const Process& process, SampleCollector& samples, EventSink sink)
      : process_(process), samples_(samples), sink_(std::move(sink)) {}

  // Call at each collection.
  void update(std::optional<bool> wanted);
  bool is_paused() const { return pause_ != nullptr; }
  // At the end of capture: sampling does not go on.
  void finish() { pause_.reset(); }

 private:
  void tell(Pause::Notice notice) const;

  const Process& process_;
  SampleCollector& samples_;
  EventSink sink_;
  std::unique_ptr<Pause> pause_;
};

}  // namespace rsvp
