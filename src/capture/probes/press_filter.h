#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "base/time.h"

namespace rsvp {

struct KeyEvent {
  bool is_press = true;
  std::uint32_t key = 0;
  std::uint64_t server_time = 0;

  bool operator==(const KeyEvent&) const = default;
};

// A toolkit may translate one key event several times. This picks the first call for each press.
class PressFilter {
 public:
  // The event is empty where it cannot be seen. Calls that are close in time then count as one.
  bool is_new_press(Timestamp time, const std::optional<KeyEvent>& event) {
    constexpr Duration kPressesApart = std::chrono::milliseconds(5);
    const bool is_close = time - std::exchange(last_call_, time) < kPressesApart;
    if (!event) {
      if (!is_close) last_event_.reset();
      return !is_close;
    }
    const std::optional<KeyEvent> before = std::exchange(last_event_, event);
    // An input method passes on composed text as a press of no key.
    return event->is_press && event->key != 0 && (before ? before != event : !is_close);
  }

 private:
  Timestamp last_call_;
  std::optional<KeyEvent> last_event_;
};

}  // namespace rsvp
