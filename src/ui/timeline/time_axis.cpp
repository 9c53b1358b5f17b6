#include "ui/timeline/time_axis.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/wording/wording.h"

namespace rsvp::ui {
namespace {

constexpr int kColumnsBetweenTicks = 14;

std::string age_text(Duration age) {
  if (age < std::chrono::seconds(1)) return "-" + time_text(age);
  return age <= std::chrono::seconds(90) ? fmt::format("-{:.3g} s", to_seconds(age))
                                         : "-" + duration_text(age);
}

// A round time of at least that length.
Duration grid_interval(Duration least) {
  for (Duration unit = std::chrono::microseconds(1); unit < std::chrono::seconds(1); unit *= 10) {
    for (const int step : {1, 2, 5}) {
      if (step * unit >= least) return step * unit;
    }
  }
  for (Duration unit = std::chrono::seconds(1);; unit *= 60) {
    for (const int step : {1, 2, 5, 10, 15, 30}) {
      if (step * unit >= least) return step * unit;
    }
  }
}

}  // namespace

int TimeAxis::x_of(Timestamp time) const {
  const double share = std::clamp(to_seconds(time_.until - time) / to_seconds(time_.length()), 0.0, 1.0);
  return plot_.right() - static_cast<int>(std::lround(share * plot_.width));
}

Timestamp TimeAxis::time_at(int x) const {
  return time_.after + time_.length() * (x - plot_.x) / std::max(1, plot_.width);
}

Box TimeAxis::label_place(const Metrics& metrics, const Box& row, int x, const Phrase& text) const {
  const int width = std::min(text.columns() * metrics.cell, plot_.width);
  return {std::clamp(x - width / 2, plot_.x, plot_.right() - width), row.y, width, row.height};
}

Spot TimeAxis::spot(const Metrics& metrics) const {
  return {Part::Timeline, static_cast<int>(kind_), time_.after.time_since_epoch().count(),
          plot_.width / metrics.hairline()};
}

void TimeAxis::draw_ages(Canvas& canvas, const Box& row) const {
  constexpr int kParts = 3;
  int free_until = plot_.right();
  for (int part = 0; part <= kParts; ++part) {
    const Duration age = time_.length() * part / kParts;
    const int x = x_of(time_.until - age);
    canvas.fill({x, plot_.y, canvas.hairline(), plot_.height}, theme::kGrid);
    if (part > 0 && part < kParts && canvas.columns(plot_) < 26) continue;
    const Phrase text = faint(part > 0 ? age_text(age) : view_.snapshot->exit ? "exit" : "now");
    const Box place = label_place(canvas, row, x, text);
    if (place.right() > free_until) continue;
    canvas.write(place, text);
    free_until = place.x - canvas.cell;
  }
}

// At the live edge, a graph's labels are ages, which hold still. Others count from the start of the run.
void TimeAxis::draw_grid(Canvas& canvas, const Box& row) const {
  if (view_.timeline->ends_now && view_.state.page != Page::Timeline) return draw_ages(canvas, row);
  const Snapshot& snapshot = *view_.snapshot;
  const Duration grid =
      grid_interval(time_.length() / std::max(2, canvas.columns(plot_) / kColumnsBetweenTicks));
  int free_until = plot_.right();
  for (Timestamp time = snapshot.start + (time_.until - snapshot.start) / grid * grid;
       time >= std::max(time_.after, snapshot.start); time -= grid) {
    const int x = x_of(time);
    canvas.fill({x, plot_.y, canvas.hairline(), plot_.height}, theme::kGrid);
    const Phrase text = faint(moment_text(snapshot, time, grid));
    const Box place = label_place(canvas, row, x, text);
    if (place.right() > free_until) continue;
    canvas.write(place, text);
    free_until = place.x - canvas.cell;
  }
}

void TimeAxis::draw_band(Canvas& canvas) const {
  const TimelineView& timeline = *view_.timeline;
  std::optional<TimeRange> band = timeline.range ? timeline.range : timeline.pick;
  if (const auto& path = view_.page->path; !band && path) band = {path->episode->begin, path->episode->end};
  if (!band || band->until < time_.after || band->after > time_.until) return;
  const int margin = timeline.range ? canvas.hairline() : canvas.gap();
  const int left = x_of(band->after) - margin;
  Box box{left, plot_.y - canvas.gap(), x_of(band->until) + margin - left, plot_.height + canvas.gap()};
  canvas.fill(box, theme::kAccent.faded(timeline.range ? 50 : 70), Role::Tint);
  if (!timeline.range) return;
  if (band->after >= time_.after)
    canvas.fill(box.take_left(margin), theme::kBright.faded(170), Role::VerticalLine);
  if (band->until <= time_.until)
    canvas.fill(box.take_right(margin), theme::kBright.faded(170), Role::VerticalLine);
}

Phrase TimeAxis::draw(Canvas& canvas, const Box& row, const std::function<void()>& draw_plot,
                      const Readout& readout) const {
  const Box area{plot_.x, plot_.y, plot_.width, row.bottom() - plot_.y};
  canvas.draggable(area, spot(canvas));
  canvas.scrollable(area, spot(canvas));
  const std::optional<Pixel> pointer = canvas.hover(area);
  const bool reads = pointer && time_at(pointer->x) >= view_.snapshot->start;
  draw_grid(canvas, reads ? Box{} : row);
  draw_plot();
  // The lanes mark the selection for all their plots at once.
  if (view_.state.page != Page::Timeline) draw_band(canvas);
  if (!reads) return {};

  // A spike is a pixel or two wide, and hard to hit.
  const int reach = 2 * canvas.hairline();
  Phrase values = readout({time_at(pointer->x - reach), time_at(pointer->x + reach + 1)});
  if (values.spans.empty()) values = faint("not known");
  const Duration precision = view_.timeline->step() / 5;
  const Timestamp moment = step_at(*view_.snapshot, time_at(pointer->x), precision).until;
  Phrase text = optional_part(1, label(moment_text(*view_.snapshot, moment, precision) + "  ")) + values;
  canvas.fill({pointer->x, plot_.y, canvas.hairline(), plot_.height}, theme::kLabel);
  canvas.write(label_place(canvas, row, pointer->x, text), text);
  return text;
}

void TimeAxis::draw_drop_marks(Canvas& canvas) const {
  // Drops that would touch become one mark, in the colour of the worst.
  std::vector<std::pair<int, unsigned>> marks;
  for (const FrameSlice& slice : view_.frames->slices) {
    if (slice.dropped == 0 || slice.end > time_.until) continue;
    const int x = x_of(slice.end);
    if (marks.empty() || x - marks.back().first > canvas.gap()) marks.emplace_back(x, 0);
    marks.back().second = std::max(marks.back().second, slice.dropped);
  }
  for (const auto& [x, dropped] : marks) {
    const Colour colour = drop_colour(dropped, view_.snapshot->frames.rules);
    draw_arrowhead(canvas, x, plot_.y, true, colour);
    if (dropped < view_.snapshot->frames.rules.large_drop) continue;
    canvas.fill({x, plot_.y, canvas.hairline(), plot_.height}, colour.faded(48));
    draw_arrowhead(canvas, x, plot_.y + canvas.gap(), true, colour);
  }
}

}  // namespace rsvp::ui
