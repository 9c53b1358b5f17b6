#pragma once

#include <memory>
#include <optional>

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

// Counts the system calls of all of a process's threads. On Linux that costs the target about 0.3 µs a call,
// so at high rates it counts only part of the time and scales the result up.
class SystemCallCounter {
 public:
  // Throws Error, with the cause, where they cannot be counted.
  static std::unique_ptr<SystemCallCounter> start(const Process& process, const Budget& budget);
  virtual ~SystemCallCounter() = default;

  // Call about ten times a second. It too throws, once they can no longer be counted.
  virtual std::optional<SystemCallCount> read(Timestamp now) = 0;
};

}  // namespace rsvp
