#pragma once

#include <mutex>
#include <optional>

#include "model/process.h"
#include "platform/macos/mach/task.h"

namespace rsvp::macos {

// Makes a count that only grows out of one of 32 bits, which wraps, sticks at its top or starts again.
class WidenedCount {
 public:
  void note(integer_t raw);

  std::uint64_t at_least() const { return total_; }
  std::optional<std::uint64_t> exactly() const;

 private:
  std::uint64_t total_ = 0;
  std::uint32_t last_ = 0;
};

// A process's resources, from task_info() and proc_pid_rusage(). Any thread may call it.
class Counters {
 public:
  Counters(Pid pid, const ExitWatch& exit, Task& task) : pid_(pid), exit_(exit), task_(task) {}

  // After the exit, the task's part is as it was last read.
  std::optional<Resources> read();
  std::optional<Duration> cpu_time() const;
  Resources of_ended_children() const;

 private:
  std::optional<rusage_info_v2> usage() const;

  Pid pid_;
  const ExitWatch& exit_;
  Task& task_;

  std::mutex mutex_;
  std::optional<Resources> last_;
  WidenedCount faults_;
  WidenedCount copy_on_write_faults_;
  WidenedCount mach_calls_;
  WidenedCount unix_calls_;
};

}  // namespace rsvp::macos
