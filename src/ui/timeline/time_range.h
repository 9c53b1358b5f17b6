#pragma once

#include <string>

#include "analysis/history/snapshot.h"

namespace rsvp::ui {

// Later than `after`, and no later than `until`, as in a Query.
struct TimeRange {
  Timestamp after;
  Timestamp until;

  Duration length() const { return until - after; }
  Timestamp middle() const { return after + length() / 2; }
  bool overlaps(const TimeRange& other) const { return after < other.until && other.after < until; }
  bool operator==(const TimeRange&) const = default;
};

// How much time the graphs span, and the cursor's step, which is also its width.
struct AxisScale {
  Duration span{};
  Duration step{};

  Duration grid() const { return span / 3; }
};

inline constexpr std::size_t kFirstAxisLevel = 3;  // 45 s

// From 3 s at level 0, and without end.
AxisScale axis_scale(std::size_t level);

// The time for which the history still has samples or counters.
TimeRange held_time(const Snapshot& snapshot);

// The step of the cursor that holds `time`. Steps count from the start of the run.
TimeRange step_at(const Snapshot& snapshot, Timestamp time, Duration step);

// Shifts `range` the least distance into `bounds`. If it is longer than they are, their ends coincide.
TimeRange moved_into(TimeRange range, const TimeRange& bounds);

// Shifts the axis the least distance to show `wanted` with a margin, but never past `now`.
TimeRange axis_showing(TimeRange axis, const TimeRange& wanted, Timestamp now);

// Since the start of the run, with as many decimals as it needs: "12.5 s", "1:47.25".
std::string moment_text(const Snapshot& snapshot, Timestamp time);

}  // namespace rsvp::ui
