#pragma once

#include <cstdint>

#include "platform/process/threads.h"

namespace rsvp {

// A thread is on a CPU if it has arrived once more than it has left. The kernel now and then fails to count
// an arrival, so this keeps learning what the two counts differ by.
class CpuPresence {
 public:
  bool is_on_cpu(const ThreadClock& clock, std::uint64_t departures);

 private:
  ThreadClock clock_;
  std::uint64_t departures_ = 0;
  std::int64_t lead_while_away_ = 0;
};

}  // namespace rsvp
