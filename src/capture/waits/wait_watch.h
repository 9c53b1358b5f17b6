#pragma once

#include <optional>

#include "capture/interpreter.h"
#include "capture/monitor.h"

namespace rsvp {

// Follows when threads wait, where, and who wakes them.
class WaitWatch {
 public:
  WaitWatch(const Process& /*process*/, bool /*start_at_exec*/, Outbox& /*outbox*/,
            Interpreter& /*interpreter*/, ThreadRegistry& /*registry*/) {}

  void collect() {}
  void note_reading(const Monitor::Reading& /*reading*/, Timestamp /*now*/) {}
  // Collects the rest, and where the target failed if it has.
  void finish(const std::optional<ExitStatus>& /*exit*/) {}
};

}  // namespace rsvp
