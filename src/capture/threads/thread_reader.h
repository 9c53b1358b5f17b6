#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/process/process_context.h"
#include "capture/threads/thread_poller.h"

namespace rsvp {

// Not quite 100 ms, which would catch a program at 60 frames a second in the same phase every time.
inline constexpr Duration kReadingInterval = std::chrono::microseconds(100'700);

// What one reading finds in all processes.
struct Reading {
  Timestamp time;
  Duration interval{};         // since the last one
  Timestamp switches_until;    // they have been entered up to here
  std::vector<Tid> active;     // threads that have used CPU time since the last reading
  std::uint64_t switches = 0;  // to the threads that are polled
  Duration polled_time{};      // the CPU time of those
  bool samples_kernel_time = false;
  std::size_t stacks_left = 16;  // blocked threads to locate: as many as the window has slots for
};

// Reads each thread's time, state and, when it is blocked, place. It never disturbs a thread.
class ThreadReader {
 public:
  explicit ThreadReader(ProcessContext& context);

  // `process_time` is the CPU time of the whole process, if that has just been read.
  void read(Reading& reading, std::optional<Duration> process_time);

 private:
  struct MonitoredThread {
    ThreadId id;
    ThreadState state = ThreadState::Unknown;
    bool was_active = false;
    Timestamp named_at;
    Duration user_time{};
  };

  void on_found(const PolledThread& polled);
  void on_polled(const PolledThread& polled);
  void read_switched(Reading& reading);
  void locate_blocked_threads(Reading& reading);
  void warn_if_hidden();

  ProcessContext& context_;
  const Process& process_ = context_.process;
  EventBuffer& events_ = context_.events;
  std::unordered_map<Tid, MonitoredThread> threads_;
  std::unordered_map<Tid, Duration> to_locate_;  // newly blocked threads, with the CPU time used
  std::vector<Tid> active_;
  std::uint64_t switches_ = 0;
  Duration polled_time_{};
  bool samples_kernel_time_ = false;
  std::optional<Warning> unseen_warning_;
  Timestamp now_;
  Duration interval_{};
  bool has_polled_ = false;
  std::optional<ThreadPoller> poller_;
};

}  // namespace rsvp
