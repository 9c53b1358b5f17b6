#include "ui/panels/time_axis.h"

#include <fmt/core.h>

#include <cmath>

namespace rsvp::ui {
namespace {

constexpr int kSecondsPerGridLine = 15;

}  // namespace

int TimeAxis::x_of(Timestamp time) const {
  const double share = std::clamp(to_seconds(view_.snapshot->now - time) / to_seconds(kGraphSpan), 0.0, 1.0);
  return plot_.right() - static_cast<int>(std::lround(share * plot_.width));
}

void TimeAxis::draw(Canvas& canvas, const Box& row) const {
  const Timestamp now = view_.snapshot->now;
  const char* latest = view_.snapshot->exit ? "exit" : "now";
  for (int seconds = 0; seconds <= kGraphSpan.count(); seconds += kSecondsPerGridLine) {
    const int x = x_of(now - std::chrono::seconds(seconds));
    canvas.fill({x, plot_.y, canvas.hairline(), plot_.height}, theme::kGrid);
    const bool is_end = seconds == 0 || seconds == kGraphSpan.count();
    if (!is_end && canvas.columns(plot_) < 26) continue;
    const Phrase text = faint(seconds == 0 ? latest : fmt::format("-{} s", seconds));
    const int width = std::min(text.columns() * canvas.cell, plot_.width / 2);
    canvas.write({std::clamp(x - width / 2, plot_.x, plot_.right() - width), row.y, width, row.height}, text);
  }

  const std::optional<PathView>& picked = view_.page->path;
  if (!picked || picked->episode->end < now - kGraphSpan) return;
  const int left = x_of(picked->episode->begin) - canvas.gap();
  const int right = x_of(picked->episode->end) + canvas.gap();
  canvas.fill({left, plot_.y - canvas.gap(), right - left, plot_.height + canvas.gap()},
              theme::kAccent.faded(90));
}

void TimeAxis::draw_drop_marks(Canvas& canvas) const {
  // Drops that would touch become one mark, in the colour of the worst.
  std::vector<std::pair<int, unsigned>> marks;
  for (const FrameSlice& slice : view_.frames->slices) {
    if (slice.dropped == 0) continue;
    const int x = x_of(slice.end);
    if (marks.empty() || x - marks.back().first > canvas.gap()) marks.emplace_back(x, 0);
    marks.back().second = std::max(marks.back().second, slice.dropped);
  }
  for (const auto& [x, dropped] : marks) {
    const Colour colour = drop_colour(dropped, view_.snapshot->frames.rules);
    canvas.fill({x, plot_.y, canvas.hairline(), plot_.height}, colour.faded(48));
    draw_arrowhead(canvas, x, plot_.y, true, colour);
  }
}

}  // namespace rsvp::ui
