#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ui/timeline/time_range.h"

namespace rsvp::ui {

enum class TrafficKind : std::uint8_t { Disk, Network, All };

constexpr TrafficKind next_traffic(TrafficKind kind) {
  return kind == TrafficKind::All ? TrafficKind::Disk : static_cast<TrafficKind>(static_cast<int>(kind) + 1);
}

struct TimelineState {
  std::optional<TimeRange> range;       // the cursor is a range of one step
  bool grows_earlier = false;           // which of its ends Shift moves
  std::string spike;                    // what the range is, if it was found as one
  std::optional<Duration> span;         // of the axis, once it is zoomed
  std::optional<Timestamp> axis_until;  // once it is moved into the past
  TrafficKind traffic = TrafficKind::Disk;

  bool is_default() const { return !range && !span && !axis_until; }
};

}  // namespace rsvp::ui
