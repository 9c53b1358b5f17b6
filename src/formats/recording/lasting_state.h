#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/events.h"

namespace rsvp::wire {

// What is still true after a run of events, definitions apart: all that a recording needs in order to start
// there.
class LastingState {
 public:
  void add(const Event& event);
  // Those that end after this call are kept, since late events may still name them.
  void forget_ended_threads();

  // Where the events have got to.
  Timestamp time() const { return time_; }
  const TargetFound& target() const { return target_; }
  // All else, as events of that time.
  Events events() const;

 private:
  struct KnownThread {
    ThreadFound found;
    ThreadState state = ThreadState::Unknown;
    Activity activity = Activity::Unknown;
    Timestamp switched_at;
    std::optional<WaitSeen> wait;
    std::vector<LocationId> blocked_in;
  };

  template <class T>
  void apply(Timestamp time, const T& event);
  template <class T>
  void apply(Timestamp time, const T& event, KnownThread& thread);

  Timestamp time_;
  TargetFound target_;
  std::map<std::size_t, decltype(Event::what)> latest_;  // of each kind that replaces the one before
  std::map<ThreadId, KnownThread> threads_;
  std::vector<std::string> open_scenes_;
  std::vector<Warning> warnings_;
};

}  // namespace rsvp::wire
