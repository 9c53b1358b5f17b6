#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/process/event_buffer.h"

namespace rsvp {

// Keeps each thread's activity, and turns reports that may come twice or out of turn into a clean run of
// switches and of the waits between them.
class SwitchNormalizer {
 public:
  void created(ThreadId thread, Timestamp time, ThreadId creator);
  void ran(ThreadId thread, Timestamp time);
  void preempted(ThreadId thread, Timestamp time);
  void blocked(ThreadId thread, Timestamp time);
  void woken(ThreadId thread, Timestamp time, Waker waker);
  void lost(ThreadId thread, Timestamp time);
  void ended(ThreadId thread, Timestamp time);

  // One that was not taken by polling comes just before the switch that begins its wait. False if it
  // fits no wait.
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
