#pragma once

#include <functional>
#include <unordered_map>

#include "capture/process/event_buffer.h"
#include "platform/sources/switch_tracer.h"

namespace rsvp {

// Gives ids to the other processes that wake the target's threads.
class ExternalProcesses {
 public:
  using NameOf = std::function<ProcessName(Pid)>;
  explicit ExternalProcesses(EventBuffer& events) : events_(events) {}

  // Sends ExternalProcessFound if it is new. Processes outside rsvp's pid namespace all have pid 0.
  ExternalProcessId identify(Pid pid, Timestamp now, const NameOf& name_of);

 private:
  struct Known {
    ExternalProcessId id;
    std::string name;
    Timestamp named_at;
  };

  EventBuffer& events_;
  std::unordered_map<Pid, Known> known_;
  ExternalProcessId next_id_{0};
};

}  // namespace rsvp
