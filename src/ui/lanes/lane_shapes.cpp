#include "ui/lanes/lane_shapes.h"

#include <algorithm>

#include "analysis/summary/call_place.h"
#include "analysis/wording/path_wording.h"
#include "base/text.h"
#include "ui/toolkit/parts.h"
#include "ui/toolkit/state_shapes.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastCallNameColumns = 3;
constexpr std::uint8_t kMixedAlpha = 95;
constexpr std::uint8_t kDoubtfulEdgeAlpha = 50;

void draw_unknown(Canvas& canvas, const Box& box) {
  if (canvas.in_terminal) return canvas.fill(box, theme::kRule, Role::Strip);
  draw_stripes(canvas, box, theme::kFaint.faded(70));
}

// In pixels from the bottom of the strip. A wait is only a line.
struct StateHeights {
  int running = 0;
  int runnable = 0;
  bool waits = false;
  bool is_unknown = true;

  bool operator==(const StateHeights&) const = default;
};

StateHeights heights_of(const Segment& segment, int height) {
  const auto pixels = [&](int share, int least) {
    return share > 0 ? std::max(least, (share * height + Segment::kWhole / 2) / Segment::kWhole) : 0;
  };
  const int running = pixels(segment.running, 1);
  return {running, std::min(height - running, pixels(segment.runnable, 0)), segment.waiting > 0,
          2 * (segment.running + segment.runnable + segment.waiting) < Segment::kWhole};
}

void draw_states(Canvas& canvas, Box box, const StateHeights& heights) {
  if (heights.is_unknown) draw_unknown(canvas, box);
  if (canvas.in_terminal) {
    const int busy = heights.running + heights.runnable;
    if (busy > 0)
      canvas.fill(box.take_bottom(std::max(busy, 3)),
                  heights.running >= heights.runnable ? theme::kRunning : theme::kRunnable, Role::Column);
    if (busy == 0 && heights.waits)
      canvas.fill({box.x, box.middle(), box.width, 1}, theme::kWaiting, Role::HorizontalLine);
    return;
  }
  if (heights.waits && heights.running + heights.runnable == 0)
    canvas.fill(Box(box).take_bottom(canvas.hairline()), theme::kWaiting.faded(170));
  canvas.fill(box.take_bottom(heights.running), theme::kRunning.faded(200));
  const Box runnable = box.take_bottom(heights.runnable);
  const bool has_stripes = runnable.width >= canvas.cell && runnable.height >= canvas.gap();
  canvas.fill(runnable, theme::kRunnable.faded(has_stripes ? 70 : 220));
  if (has_stripes) draw_stripes(canvas, runnable, theme::kRunnable);
}

// Neighbours that look alike are one shape. Time of which nothing is kept is unknown too.
void draw_state_strip(Canvas& canvas, const Box& strip, const TimeAxis& axis, const LaneView& lane) {
  StateHeights heights;
  int left = axis.x_of(lane.life.after);
  const auto change = [&](int x, const StateHeights& to) {
    if (to == heights) return;
    if (x > left) draw_states(canvas, {left, strip.y, x - left, strip.height}, heights);
    left = std::max(left, x);
    heights = to;
  };
  int right = left;
  for (const Segment& segment : lane.chart->segments()) {
    const int x = std::max(right, axis.x_of(segment.begin));
    if (x > right) change(right, {});
    // However briefly a thread ran, it shows.
    const int end = std::min(strip.right(),
                             std::max(axis.x_of(segment.end),
                                      segment.running > 0 && x > strip.x ? axis.x_of(segment.begin) + 1 : 0));
    if (end <= x) continue;
    change(x, heights_of(segment, strip.height));
    right = end;
  }
  change(right, {});
  change(axis.x_of(lane.life.until), {.is_unknown = false});
}

// Towards a sampled edge it fades, from where the call was last seen.
void draw_call_fill(Canvas& canvas, Box box, const TimeAxis& axis, const CallSlice& slice, Colour colour) {
  const int left = axis.x_of(slice.time.after + slice.begin_doubt) - box.x;
  const int right = box.right() - axis.x_of(slice.time.until - slice.end_doubt);
  if (!canvas.in_terminal && left >= canvas.gap())
    canvas.add(FillShape{box.take_left(left), colour.faded(kDoubtfulEdgeAlpha), Role::Decoration, colour});
  if (!canvas.in_terminal && right >= canvas.gap())
    canvas.add(FillShape{box.take_right(right), colour, Role::Decoration, colour.faded(kDoubtfulEdgeAlpha)});
  canvas.fill(box, colour, Role::Strip);
}

// A wait whose callers are left out names them itself.
std::string wait_label(const Snapshot& snapshot, const LaneView& lane, const CallSlice& slice, int columns) {
  const bool shows_callers = slice.row > 0 && slice.depth == lane.first_depth + slice.row;
  const std::string place =
      shows_callers ? ""
                    : place_text(snapshot, lane.chart->segments()[slice.segment].stack, Activity::Waiting);
  const std::string text = slice.depth == 0 ? "waiting, no stack"
                           : place.empty()  ? "waiting"
                                            : with_short_names("waiting in " + place, columns);
  return columns_of(text) <= columns            ? text
         : columns >= 2 * columns_of("waiting") ? keep_start(text, static_cast<std::size_t>(columns))
         : columns >= columns_of("waiting")     ? "waiting"
                                                : "";
}

void draw_slice(Canvas& canvas, const Box& row, const TimeAxis& axis, const LanesView& lanes,
                const LaneView& lane, const CallSlice& slice) {
  const Snapshot& snapshot = lanes.snapshot();
  const int pen = canvas.hairline();
  const Box place = part_of_track(row, axis, slice.time, slice.is_mixed ? 0 : 2 * pen);
  if (place.width == 0) return;
  const Box box{
      place.x, place.y,
      place.width - (place.width > canvas.gap() && !slice.is_mixed && !canvas.in_terminal ? pen : 0),
      place.height - pen};
  const Box inside = place.inset(canvas.gap());
  const int columns = canvas.columns(inside);

  if (!slice.function) {
    canvas.fill(box, theme::kWaiting.faded(slice.is_mixed ? 22 : 40), Role::Strip);
    if (slice.depth == 0 && !canvas.in_terminal) draw_unknown(canvas, box);
    if (!slice.is_mixed && box.width > canvas.gap())
      draw_outline(canvas, box, pen, theme::kWaiting.faded(150));
    if (columns >= kLeastCallNameColumns)
      canvas.write(inside, {wait_label(snapshot, lane, slice, columns),
                            theme::kWaiting.faded(slice.is_mixed ? 150 : 255)});
    return;
  }
  if (slice.function == kNoStackFunction) {
    draw_unknown(canvas, box);
    if (const Phrase text = label("no stack"); columns >= text.columns()) canvas.write(inside, text);
    return;
  }
  const Function& function = snapshot[slice.function];
  if (slice.function == kRunnableFunction) {
    const Phrase text("runnable", theme::kRunnable.faded(slice.is_mixed ? 150 : 255));
    canvas.fill(box, theme::kRunnable.faded(slice.is_mixed ? 25 : 55), Role::Strip);
    if (columns >= text.columns()) canvas.write(inside, text);
    return;
  }
  const Colour colour = call_colour(snapshot, slice.function);
  draw_call_fill(canvas, box, axis, slice, slice.is_mixed ? colour.faded(kMixedAlpha) : colour);
  if (lanes.marks && lanes.marks->has(slice.function))
    canvas.fill(Box(box).take_bottom(2 * pen), theme::kFlameMatch);
  if (columns >= kLeastCallNameColumns)
    canvas.write(inside,
                 {shorten_name(function.name, columns), slice.is_mixed ? theme::kLabel : theme::kBright});
}

}  // namespace

Colour call_colour(const Snapshot& snapshot, FunctionId function) {
  const Function& named = snapshot[function];
  if (!named.module) return theme::kFlameOther;
  const std::size_t hash = std::hash<std::string>{}(named.name);
  if (is_system_code(snapshot, function) || named.unnamed)
    return theme::kLibraryCallColours.at(hash % theme::kLibraryCallColours.size());
  return theme::kCallColours.at(hash % theme::kCallColours.size());
}

Box part_of_track(const Box& track, const TimeAxis& axis, const TimeRange& time, int least) {
  const int left = axis.x_of(time.after);
  const int right = axis.x_of(time.until);
  if (right == track.x || left == track.right()) return {left, track.y, 0, track.height};
  return {left, track.y, std::min(track.right(), std::max(right, left + least)) - left, track.height};
}

Box lane_row(const Metrics& metrics, const Box& box, const LaneView& lane, int row) {
  const int strip = lane.rows == 0 ? metrics.row() : state_strip_height(metrics);
  if (row == kStateRow) return {box.x, box.y, box.width, strip};
  return {box.x, box.y + strip + row * metrics.row(), box.width, metrics.row()};
}

void draw_lane(Canvas& canvas, const Box& box, const TimeAxis& axis, const LanesView& lanes,
               const LaneView& lane) {
  Box strip = lane_row(canvas, box, lane, kStateRow);
  const Box marks = canvas.in_terminal ? strip : strip.take_bottom(canvas.gap()).inset(0, canvas.hairline());
  draw_state_strip(canvas, strip, axis, lane);
  for (const TimeRange& time : lane.marks)
    canvas.fill(part_of_track(marks, axis, time, 2 * canvas.hairline()),
                theme::kFlameMatch.faded(canvas.in_terminal ? 90 : 255), Role::Marked);
  // A narrow call that stands out is widened, and so goes on top.
  for (const bool is_mixed : {true, false}) {
    for (const CallSlice& slice : lane.slices) {
      if (slice.is_mixed == is_mixed)
        draw_slice(canvas, lane_row(canvas, box, lane, static_cast<int>(slice.row)), axis, lanes, lane,
                   slice);
    }
  }
}

}  // namespace rsvp::ui
