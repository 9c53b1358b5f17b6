#include "ui/frames/frame_graph.h"

#include <cmath>

#include "analysis/wording/wording.h"
#include "ui/timeline/time_axis.h"
#include "ui/toolkit/graph.h"

namespace rsvp::ui {
namespace {

// Past this many expected frames a bar is cut off, so that one freeze does not flatten the rest.
constexpr int kMostFramesHigh = 8;

struct FrameScale {
  Duration top{};
  bool cuts_off = false;
};

FrameScale frame_scale(std::span<const FrameSlice> slices) {
  Duration longest{};
  Duration expected{};
  for (const FrameSlice& slice : slices) {
    longest = std::max(longest, slice.longest);
    expected = std::max(expected, slice.expected);
  }
  const Duration wanted =
      expected > Duration{} ? std::clamp(longest, 2 * expected, kMostFramesHigh * expected) : longest;
  for (Duration unit = std::chrono::microseconds(100);; unit *= 10) {
    for (const int step : {10, 15, 20, 30, 40, 60, 80}) {
      if (step * unit >= wanted) return {step * unit, longest > step * unit};
    }
  }
}

// In pixels.
struct FrameColumn {
  int height = 0;
  int expected = 0;
  unsigned dropped = 0;

  bool operator==(const FrameColumn&) const = default;
};

int height_of(Duration time, const Box& plot, Duration top) {
  const double share = std::min(1.0, to_seconds(time) / to_seconds(top));
  return time > Duration{} ? std::max(1, static_cast<int>(std::lround(share * plot.height))) : 0;
}

std::vector<FrameColumn> frame_columns(const Metrics& metrics, const Box& plot, const View& view,
                                       Duration top) {
  const TimeAxis time(plot, view);
  std::vector<FrameColumn> columns(static_cast<std::size_t>(plot.width));
  for (const FrameSlice& slice : view.frames->slices) {
    const int least_width = slice.dropped > 0 ? 2 * metrics.hairline() : 1;
    const int right = std::min(plot.width, std::max(least_width, time.x_of(slice.end) - plot.x));
    for (int x = std::max(0, std::min(time.x_of(slice.begin) - plot.x, right - least_width)); x < right;
         ++x) {
      FrameColumn& column = columns[static_cast<std::size_t>(x)];
      column = {std::max(column.height, height_of(slice.longest, plot, top)),
                height_of(slice.expected, plot, top), std::max(column.dropped, slice.dropped)};
    }
  }
  return columns;
}

void draw_frame_columns(Canvas& canvas, const Box& plot, std::span<const FrameColumn> columns,
                        const FrameRules& rules) {
  for (std::size_t first = 0, end = 0; first < columns.size(); first = end) {
    const FrameColumn& column = columns[first];
    while (end < columns.size() && columns[end] == column) ++end;
    const int x = plot.x + static_cast<int>(first);
    const auto width = static_cast<int>(end - first);
    canvas.fill({x, plot.bottom() - column.height, width, column.height},
                column.dropped > 0 ? drop_colour(column.dropped, rules) : theme::kRunning.faded(70));
    if (column.expected > 0) {
      canvas.fill({x, plot.bottom() - column.expected, width, canvas.hairline()}, theme::kRunning);
    }
  }
}

Phrase longest_frame(std::span<const FrameSlice> slices, const TimeRange& time, const FrameRules& rules) {
  const FrameSlice* worst = nullptr;
  for (const FrameSlice& slice : slices) {
    if (time.overlaps({slice.begin, slice.end}) && (worst == nullptr || slice.longest > worst->longest))
      worst = &slice;
  }
  if (worst == nullptr) return {};
  Phrase length = label("frame ") + figure(time_text(worst->longest));
  if (worst->dropped == 0) return length;
  return length + label(" · ") +
         Phrase(count_text(worst->dropped) + " dropped", drop_colour(worst->dropped, rules));
}

}  // namespace

void draw_frame_graph(Canvas& canvas, Box box, const View& view) {
  if (canvas.rows(box) < 3) return;
  const Box labels = box.take_left(kGraphLabelColumns * canvas.cell);
  box.take_left(canvas.gap());
  const Box axis = box.take_bottom(canvas.row());
  box.take_top(canvas.row() / 2);
  const Box& plot = box;
  canvas.fill({plot.x, plot.y, plot.width, canvas.hairline()}, theme::kGrid);
  canvas.fill({plot.x, plot.bottom(), plot.width, canvas.hairline()}, theme::kRule);
  const std::vector<FrameSlice>& slices = view.frames->slices;
  const FrameRules& rules = view.snapshot->frames.rules;
  const FrameScale scale = frame_scale(slices);
  TimeAxis(plot, view)
      .draw(
          canvas, axis,
          [&] { draw_frame_columns(canvas, plot, frame_columns(canvas, plot, view, scale.top), rules); },
          [&](const TimeRange& under) { return longest_frame(slices, under, rules); });

  if (slices.empty()) return;
  const auto write_label = [&](int y, const Phrase& text) {
    canvas.write_right({labels.x, y - canvas.row() / 2, labels.width, canvas.row()}, text);
  };
  write_label(plot.y, faint((scale.cuts_off ? "≥" : "") + duration_text(scale.top)));
  if (const Duration expected = slices.back().expected; expected > Duration{}) {
    write_label(std::max(plot.y + canvas.row(), plot.bottom() - height_of(expected, plot, scale.top)),
                {time_text(expected), theme::kRunning});
  }
}

}  // namespace rsvp::ui
