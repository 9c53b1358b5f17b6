#include "ui/timeline/time_range.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/segments/segment_source.h"
#include "analysis/wording/wording.h"

namespace rsvp::ui {

namespace {

AxisScale axis_scale(std::size_t level) {
  using namespace std::chrono_literals;
  constexpr auto kScales = std::to_array<AxisScale>({{kLeastAxisSpan, 2us},
                                                     {250us, 5us},
                                                     {500us, 10us},
                                                     {1ms, 20us},
                                                     {2500us, 50us},
                                                     {5ms, 100us},
                                                     {10ms, 200us},
                                                     {25ms, 500us},
                                                     {50ms, 1ms},
                                                     {100ms, 2ms},
                                                     {250ms, 5ms},
                                                     {500ms, 10ms},
                                                     {1200ms, 20ms},
                                                     {3s, 50ms},
                                                     {6s, 100ms},
                                                     {15s, 200ms},
                                                     {kUsualAxisSpan, 500ms},
                                                     {90s, 1s},
                                                     {3min, 2s},
                                                     {6min, 5s},
                                                     {15min, 10s}});
  AxisScale scale = kScales.at(std::min(level, kScales.size() - 1));
  for (; level >= kScales.size(); --level) scale = {2 * scale.span, 2 * scale.step};
  return scale;
}

std::size_t level_for(Duration span) {
  std::size_t level = 0;
  while (axis_scale(level).span < span) ++level;
  return level;
}

}  // namespace

AxisScale scale_for(Duration span) {
  return axis_scale(level_for(span));
}

Duration span_after(Duration span, bool is_wider) {
  return axis_scale(is_wider ? level_for(span + Duration(1)) : std::max<std::size_t>(level_for(span), 1) - 1)
      .span;
}

TimeRange held_time(const Snapshot& snapshot) {
  Timestamp from = segments_since(snapshot);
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

std::string moment_text(const Snapshot& snapshot, Timestamp time, Duration precision) {
  Duration unit = std::chrono::milliseconds(10);
  while (unit > precision && unit > std::chrono::microseconds(1)) unit /= 10;
  const Duration since = (std::max(Duration{}, time - snapshot.start) + unit / 2) / unit * unit;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since);
  std::string decimals = fmt::format(".{:09}", (since - seconds).count());
  decimals.erase(decimals.find_last_not_of(".0") + 1);
  return seconds.count() < 60 ? fmt::format("{}{} s", seconds.count(), decimals)
                              : duration_text(seconds) + decimals;
}

}  // namespace rsvp::ui
