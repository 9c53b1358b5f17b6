#include "ui/timeline/time_range.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/wording/wording.h"

namespace rsvp::ui {

AxisScale axis_scale(std::size_t level) {
  using namespace std::chrono_literals;
  constexpr auto kScales = std::to_array<AxisScale>(
      {{3s, 50ms}, {6s, 100ms}, {15s, 200ms}, {45s, 500ms}, {90s, 1s}, {3min, 2s}, {6min, 5s}, {15min, 10s}});
  AxisScale scale = kScales.at(std::min(level, kScales.size() - 1));
  for (; level >= kScales.size(); --level) scale = {2 * scale.span, 2 * scale.step};
  return scale;
}

TimeRange held_time(const Snapshot& snapshot) {
  Timestamp from = snapshot.timed_since;
  if (!snapshot.totals.readings.empty()) from = std::min(from, snapshot.totals.readings[0].time);
  return {std::max(from, snapshot.start), std::max(snapshot.now, snapshot.start)};
}

TimeRange step_at(const Snapshot& snapshot, Timestamp time, Duration step) {
  const Timestamp after =
      snapshot.start + std::max(Duration{}, time - snapshot.start - Duration(1)) / step * step;
  return {after, after + step};
}

TimeRange moved_into(TimeRange range, const TimeRange& bounds) {
  const Timestamp until = std::min(std::max(range.until, bounds.after + range.length()), bounds.until);
  return {until - range.length(), until};
}

TimeRange axis_showing(TimeRange axis, const TimeRange& wanted, Timestamp now) {
  const Duration margin = axis.length() / 9;
  Timestamp until = std::max(axis.until, wanted.until + margin);
  until = std::min({until, wanted.after - margin + axis.length(), now});
  return {until - axis.length(), until};
}

std::string moment_text(const Snapshot& snapshot, Timestamp time) {
  using Hundredths = std::chrono::duration<std::int64_t, std::centi>;
  const std::int64_t all =
      std::chrono::round<Hundredths>(std::max(Duration{}, time - snapshot.start)).count();
  std::string decimals = fmt::format(".{:02}", all % 100);
  if (all % 10 == 0) decimals.resize(all % 100 == 0 ? 0 : 2);
  if (all < 60 * 100) return fmt::format("{}{} s", all / 100, decimals);
  return duration_text(std::chrono::seconds(all / 100)) + decimals;
}

}  // namespace rsvp::ui
