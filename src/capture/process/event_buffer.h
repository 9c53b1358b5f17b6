#pragma once

#include <utility>

#include "model/events.h"

namespace rsvp {

// Collects the capture thread's events, to pass them on in batches.
class EventBuffer {
 public:
  void add(Timestamp time, EventKinds::Variant what) {
    events_.push_back({last_time_ = time, std::move(what)});
  }

  // It repeats the time before it, which takes a recording the fewest bytes.
  template <Timeless What>
  void add(What what) {
    add(last_time_, std::move(what));
  }

  std::size_t size() const { return events_.size(); }
  Events take() { return std::exchange(events_, {}); }

 private:
  Timestamp last_time_;
  Events events_;
};

}  // namespace rsvp
