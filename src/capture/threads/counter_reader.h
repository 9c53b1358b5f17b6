#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/process/process_context.h"
#include "capture/threads/thread_poller.h"

namespace rsvp {

// Not quite 100 ms, which would catch a program at 60 frames a second in the same phase every time.
inline constexpr Duration kReadingInterval = std::chrono::microseconds(100'700);

// Reads the figures that need no sampling: the process's counters, and each thread's time, state and, when it
// is blocked, place. It never disturbs a thread.
class CounterReader {
 public:
  explicit CounterReader(ProcessContext& context);

  struct Reading {
    std::optional<Resources> resources;
    std::vector<Tid> active;     // threads that have used CPU time since the last reading
    std::uint64_t switches = 0;  // how often threads were switched onto a CPU
  };
  Reading read(Timestamp now, bool is_paused = false);

 private:
  struct MonitoredThread {
    ThreadId id;
    ThreadState state = ThreadState::Unknown;
    bool was_active = false;
    Timestamp named_at;
  };

  void on_found(const PolledThread& polled);
  void on_polled(const PolledThread& polled);
  void locate_blocked_threads();
  void warn_of_children(const Resources& resources);
  void look_for_busy_child(const Resources& resources);
  void replace(std::optional<Warning>& standing, std::optional<Warning> next);
  std::optional<Resources> read_resources();

  ProcessContext& context_;
  const Process& process_ = context_.process;
  EventBuffer& events_ = context_.events;
  std::unique_ptr<SystemCallCounter> system_calls_;
  std::unique_ptr<NetworkCounter> network_;
  Duration paused_time_{};  // left out of those two counters' estimates
  std::unordered_map<Tid, MonitoredThread> threads_;
  std::unordered_map<Tid, Duration> to_locate_;  // newly blocked threads, with the CPU time used
  std::vector<Tid> active_;
  std::uint64_t switches_ = 0;
  std::optional<Resources> last_resources_;
  std::int64_t readings_ = 0;
  Duration early_cpu_time_{};
  Duration children_time_{};               // the CPU time of those that have ended
  std::optional<Duration> lead_at_start_;  // of that time over the target's
  std::optional<Warning> idle_parent_warning_;
  std::optional<Warning> children_warning_;
  std::optional<Warning> unseen_warning_;
  Timestamp now_;
  Duration interval_{};
  ThreadPoller poller_;
};

}  // namespace rsvp
