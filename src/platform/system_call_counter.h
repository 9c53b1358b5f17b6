#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "platform/process.h"

namespace rsvp {

// Counts the system calls of all of a process's threads. That costs the target about 0.3 µs a call, so at
// high rates it counts only part of the time and scales the result up.
class SystemCallCounter {
 public:
  // Throws Error, with the cause, where they cannot be counted.
  explicit SystemCallCounter(const Process& process);

  // Call about ten times a second.
  SystemCallCount read(Timestamp now);

 private:
  std::uint64_t counted() const;
  void set_counting(bool on);

  std::vector<Descriptor> counters_;
  Timestamp read_at_;
  std::uint64_t last_counted_ = 0;
  SystemCallCount count_;
  double calls_per_second_ = 0;
  unsigned readings_to_skip_ = 0;
};

}  // namespace rsvp
