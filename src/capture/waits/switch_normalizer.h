#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/process/event_buffer.h"

namespace rsvp {

// Turns scheduler records, which can be duplicated or out of order, into one clean timeline for each thread:
//
//   Running --blocked--> Waiting --woken--> Runnable --ran--> Running --preempted--> Runnable
//
// A record that repeats the current state is dropped, and a thread's times rise strictly, so that a time
// identifies one wait. Two things can arrive while the thread still counts as running, and are held back:
//  - The stack of the coming wait. blocked() gives it the time at which the wait begins.
//  - A wake-up from another CPU. ran() uses it if no other came, and it was within 1 ms of the wait's start.
class SwitchNormalizer {
 public:
  void created(ThreadId thread, Timestamp time, ThreadId creator);
  void ran(ThreadId thread, Timestamp time);
  void preempted(ThreadId thread, Timestamp time);
  void blocked(ThreadId thread, Timestamp time);
  void woken(ThreadId thread, Timestamp time, Waker waker, bool is_signal = false);
  void lost(ThreadId thread, Timestamp time);
  void ended(ThreadId thread, Timestamp time);

  // Attaches a stack to a wait. A polled stack comes during its wait, and any other just before the switch
  // that begins it. False if it fits no wait.
  bool seen(Timestamp time, WaitSeen wait);

  void flush(EventBuffer& events, Timestamp now);

 private:
  struct Timeline {
    Activity activity = Activity::Unknown;
    Timestamp since;
    std::optional<Switch> early_wake_up;  // it came while the thread was still on its way to sleep
    std::optional<WaitSeen> coming_wait;
    bool has_stack_from_switch = false;
  };
  void change(Timeline& timeline, Switch change);

  std::unordered_map<ThreadId, Timeline> timelines_;
  std::unordered_map<ThreadId, Timestamp> ended_at_;
  std::vector<Switch> switches_;
  std::vector<std::pair<Timestamp, WaitSeen>> waits_;
};

}  // namespace rsvp
