#pragma once

#include <string>

#include "analysis/history/snapshot.h"
#include "analysis/history/time_range.h"

namespace rsvp::ui {

// How much time the graphs span, and the cursor's step, which is also its width.
struct AxisScale {
  Duration span{};
  Duration step{};
};

inline constexpr Duration kUsualAxisSpan = std::chrono::seconds(45);
inline constexpr Duration kLeastAxisSpan = std::chrono::microseconds(100);

// The finest of the scales that spans so much. They go on without end.
AxisScale scale_for(Duration span);
// The span of the next scale.
Duration span_after(Duration span, bool is_wider);

// The time for which the history still has something to draw.
TimeRange held_time(const Snapshot& snapshot);

// The step of the cursor that holds `time`. Steps count from the start of the run.
TimeRange step_at(const Snapshot& snapshot, Timestamp time, Duration step);

// Shifts `range` the least distance into `bounds`. If it is longer than they are, their ends coincide.
TimeRange moved_into(TimeRange range, const TimeRange& bounds);

// Shifts the axis the least distance to show `wanted` with a margin, but never past `now`.
TimeRange axis_showing(TimeRange axis, const TimeRange& wanted, Timestamp now);

// Since the start of the run, with as many decimals as it needs: "12.5 s", "1:47.25".
std::string moment_text(const Snapshot& snapshot, Timestamp time,
                        Duration precision = std::chrono::milliseconds(10));

}  // namespace rsvp::ui
