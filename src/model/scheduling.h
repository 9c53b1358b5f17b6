#pragma once

#include <cstdint>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

enum class Activity : std::uint8_t {
  Unknown,  // not traced at the time, or its records were lost
  Running,
  Runnable,  // ready, but without a CPU
  Waiting,
};

enum class WaitKind : std::uint8_t {
  Unknown,
  Lock,  // or a condition, a semaphore, a join
  Disk,
  Stream,  // a socket or a pipe
  Sleep,
  Event,  // poll, select, epoll, accept, terminal input, a signal
  Other,  // such as a child process, or being stopped
};
inline constexpr std::size_t kWaitKindCount = 7;

// What ended a wait.
struct Waker {
  enum class Kind : std::uint8_t {
    Unknown,
    Thread,           // of the target
    Creator,          // the thread that made this one
    Interrupt,        // a timer or a device, whichever thread it happened to interrupt
    ExternalProcess,  // another process, or a kernel thread
  };

  Kind kind = Kind::Unknown;
  ThreadId thread;             // for Thread and Creator
  ExternalProcessId external;  // for ExternalProcess

  bool operator==(const Waker&) const = default;
};

// A thread's change of activity. A wake-up is one from Waiting to Runnable. Where wake-ups cannot be seen, a
// thread goes from Waiting straight to Running. A new thread starts as Runnable, woken by its creator.
struct Switch {
  Timestamp time;
  ThreadId thread;
  Activity to = Activity::Unknown;
  Waker waker;
  bool is_signal = false;  // the waker, a thread of the target, sent one
};

// How much of the threads' waits can be seen.
struct WaitTracing {
  enum class Source : std::uint8_t {
    Polling,   // threads are polled: times are rough, and short waits are sampled
    Switches,  // the kernel reports each switch, and stacks are read from threads that are found blocked
    Stacks,    // it also copies a stack at each switch
  };

  Source source = Source::Polling;
  bool knows_wakers = false;
  bool thinned = false;  // the target switches so often that stacks or switches are left out

  bool operator==(const WaitTracing&) const = default;
};

}  // namespace rsvp
