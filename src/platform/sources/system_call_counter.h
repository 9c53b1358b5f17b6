#pragma once

#include <memory>
#include <optional>

#include "platform/process/process.h"

namespace rsvp {

// Counts the system calls of all of a process's threads. On Linux that costs the target about 0.3 µs a call,
// so at high rates it counts only part of the time and scales the result up.
class SystemCallCounter {
 public:
  // Throws Error, with the cause, where they cannot be counted.
  explicit SystemCallCounter(const Process& process);
  ~SystemCallCounter();

  // Call about ten times a second. It too throws, once they can no longer be counted.
  std::optional<SystemCallCount> read(Timestamp now);

 private:
  class Source;
  std::unique_ptr<Source> source_;
};

}  // namespace rsvp
