#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "model/events.h"
#include "platform/process/process_set.h"
#include "platform/sources/pause.h"

namespace rsvp {

// Holds all processes still for as long as it lives. Its events go straight to the sink, since the end of a
// pause must not be overtaken by what happens after it.
class TargetPause {
 public:
  explicit TargetPause(EventSink sink) : sink_(std::move(sink)) {}

  // Holds those that are not held yet.
  void hold(const ProcessSet& processes);
  void remove(Pid pid) { pauses_.erase(pid); }

  // False once all have been let go, as by Ctrl-Z. Call it now and then.
  bool is_active();

 private:
  void report(Pause::Notice notice);

  EventSink sink_;
  std::atomic<int> held_ = 0;
  std::map<Pid, Pause> pauses_;
};

}  // namespace rsvp
