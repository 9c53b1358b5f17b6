#pragma once

#include <memory>

#include "platform/process/process.h"
#include "platform/sources/budget.h"

namespace rsvp {

// Counts the bytes that a process's threads send and receive through IP sockets. At high rates of calls it
// counts only part of the time, and scales the result up.
class NetworkCounter {
 public:
  // Null without root, and before Linux 6.3.
  static std::unique_ptr<NetworkCounter> start(const Process& process, const Budget& budget);
  virtual ~NetworkCounter() = default;

  // Call about ten times a second.
  virtual NetworkCounters read(Timestamp now) = 0;
};

}  // namespace rsvp
