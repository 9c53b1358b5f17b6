#pragma once

#include <functional>
#include <unordered_map>

#include "capture/session/event_buffer.h"
#include "platform/sources/switch_tracer.h"

namespace rsvp {

// Gives ids to the other processes that wake the target's threads.
class ExternalProcesses {
 public:
  using NameOf = std::function<ProcessName(Pid)>;
  ExternalProcesses(EventBuffer& outbox, NameOf name_of) : outbox_(outbox), name_of_(std::move(name_of)) {}

  // Introduces it if it is new. All that rsvp's pid namespace hides have the pid 0.
  ExternalProcessId identify(Pid pid, Timestamp now);

 private:
  struct Known {
    ExternalProcessId id;
    std::string name;
    Timestamp named_at;
  };

  EventBuffer& outbox_;
  NameOf name_of_;
  std::unordered_map<Pid, Known> known_;
  ExternalProcessId next_id_{0};
};

}  // namespace rsvp
