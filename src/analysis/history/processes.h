#pragma once

#include <array>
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
  Duration sampled_time{};   // likewise
  double load = 0;           // share of one core, just now
  double recent_load = 0;    // the same over the last seconds, as of `read_at`
  Timestamp read_at;
  StackId ran_in;  // where it was last seen; none if nowhere yet
  StackId blocked_in;
  WaitKind blocked_for = WaitKind::Unknown;  // these two go with that stack
  ObjectId blocked_on;
  std::optional<Timestamp> sched_state_since;  // the start of its current state, which `waits` lacks as yet
  SchedulerState sched_state;
};

struct ResourceReading {
  Timestamp time;
  Resources resources;
};

// The counters of all processes together.
struct Totals {
  PagedVector<ResourceReading, 64> readings;  // oldest first, one every 100 ms
  std::optional<ResourceReading> first_reading;
  std::uint64_t peak_resident_bytes = 0;
};

inline constexpr std::array kIoCounters{&IoCounters::disk_read_bytes, &IoCounters::disk_written_bytes,
                                        &IoCounters::read_bytes,      &IoCounters::written_bytes,
                                        &IoCounters::read_calls,      &IoCounters::write_calls};

// What one process, or several together, used during the run. What was never read is empty.
struct ProcessUsage {
  std::optional<Duration> cpu_time;
  std::optional<IoCounters> io;
  std::uint64_t resident_bytes = 0;       // now, so 0 after the exit
  std::uint64_t peak_resident_bytes = 0;  // of several, that of the largest; 0 if unknown
  bool is_estimated = false;              // the CPU time and the I/O are estimates or lower bounds
  bool lacks_some_io = false;             // of several, some have no I/O counters

  void add(const ProcessUsage& other);
};

// The time constant of a process's load. It fades after the exit too, so short lives add up to a true load.
inline constexpr double kProcessLoadSeconds = 0.5;

struct ProcessRecord {
  ProcessId id = kRootProcess;
  Target target;  // a pool has no pid, and a path only if all its processes had that one
  Pid parent;     // none if that is not profiled
  std::string name;
  std::string command_line;  // empty if unknown
  std::uint32_t pooled = 1;  // above 1, this entry stands for that many ended processes
  Timestamp start;           // its fork, or when rsvp found it
  std::optional<Timestamp> end;
  std::optional<ExitStatus> exit;  // a pool's has no code or signal
  ProcessUsage usage;
  double load = 0;  // share of one core, as of `read_at`; older CPU time weighs less
  Timestamp read_at;
  bool is_new = false;  // it was forked or launched during the run
};

}  // namespace rsvp
