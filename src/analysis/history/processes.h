#pragma once

#include <optional>
#include <string>

#include "analysis/waits/stored_wait.h"
#include "base/paged_vector.h"
#include "model/process.h"

namespace rsvp {

struct Thread {
  ThreadId id;
  ProcessId process = kRootProcess;
  Tid tid;  // none for a pool
  std::string name;
  ThreadState state = ThreadState::Unknown;
  bool created_during_run = false;
  std::uint32_t pooled = 1;  // above 1, this entry stands for that many ended threads
  Duration cpu_time{};       // during the run
  double load = 0;           // share of one core, just now
  double recent_load = 0;    // the same over the last seconds, as of `read_at`
  Timestamp read_at;
  StackId ran_in;  // where it was last seen; none if nowhere yet
  StackId blocked_in;
  std::optional<Timestamp> sched_state_since;  // the start of its current state, which `waits` lacks as yet
  SchedulerState sched_state;
};

struct ResourceReading {
  Timestamp time;
  Resources resources;
};

struct ProcessRecord {
  Target target;
  std::string name;
  std::string command_line;
  std::optional<ExitStatus> exit;
  PagedVector<ResourceReading, 64> readings;  // oldest first, one every 100 ms
  std::optional<ResourceReading> first_reading;
  std::uint64_t peak_resident_bytes = 0;
};

}  // namespace rsvp
