#pragma once

#include <cstdint>
#include <functional>

#include "capture/process/event_buffer.h"

namespace rsvp {

// Warns, once, when a sampler whose clock is on the threads slows a target that switches very often.
class SwitchCost {
 public:
  SwitchCost(EventBuffer& events, std::function<Duration()> per_switch)
      : events_(events), per_switch_(std::move(per_switch)) {}

  // At each reading. `cpu_time` is the target's total so far.
  void note(Duration interval, std::uint64_t switches, Duration cpu_time, Rights rights);

 private:
  EventBuffer& events_;
  std::function<Duration()> per_switch_;
  Duration elapsed_{};
  std::uint64_t switches_ = 0;
  Duration cpu_time_before_{};
  bool has_warned_ = false;
};

}  // namespace rsvp
