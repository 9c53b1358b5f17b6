#pragma once

#include <utility>

#include "model/events.h"

namespace rsvp {

// Collects the capture thread's events, to pass them on in batches.
class EventBuffer {
 public:
  // The time of the events that follow.
  void set_time(Timestamp time) { time_ = time; }
  Timestamp time() const { return time_; }

  void add(decltype(Event::what) what) { add_at(time_, std::move(what)); }
  void add_at(Timestamp time, decltype(Event::what) what) { events_.push_back({time, std::move(what)}); }
  std::size_t size() const { return events_.size(); }
  Events take() { return std::exchange(events_, {}); }

 private:
  Timestamp time_;
  Events events_;
};

}  // namespace rsvp
