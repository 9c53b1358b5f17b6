#pragma once

#include <cstdint>

#include "platform/process/threads.h"

namespace rsvp {

// A thread is on a CPU if it has been switched in once more than out. The kernel sometimes fails to count a
// switch in, so this keeps learning the offset between the two counts.
class CpuPresence {
 public:
  bool is_on_cpu(const ThreadClock& clock, std::uint64_t departures);

 private:
  ThreadClock clock_;
  std::uint64_t departures_ = 0;
  std::int64_t lead_while_away_ = 0;
};

}  // namespace rsvp
