#include "ui/panels/scroller.h"

#include <utility>

namespace rsvp::ui {
namespace {

void draw_scroll_thumb(Canvas& canvas, Box track, std::size_t first, std::size_t visible, std::size_t rows) {
  if (visible >= rows || track.height < canvas.row()) return;
  const auto height = static_cast<std::size_t>(track.height);
  const std::size_t length = std::max(height * visible / rows, static_cast<std::size_t>(canvas.row()));
  track.take_top(static_cast<int>((height - length) * first / (rows - visible)));
  canvas.fill(track.take_top(static_cast<int>(length)), theme::kFaint.faded(140));
}

}  // namespace

Scroller::Range Scroller::follow(Canvas& canvas, const Box& box, std::size_t selected, std::size_t rows) {
  const auto visible = static_cast<std::size_t>(canvas.rows(box));
  if (visible > std::exchange(visible_rows_, visible) + 1) first_row_ = 0;
  const std::size_t margin = std::min<std::size_t>(2, visible / 3);
  if (selected + margin >= first_row_ + visible) first_row_ = selected + margin + 1 - visible;
  first_row_ = std::min({first_row_, selected - std::min(selected, margin), rows - std::min(rows, visible)});
  draw_scroll_thumb(canvas, Box(box).take_right(3 * canvas.hairline()), first_row_, visible, rows);
  return {first_row_, std::min(rows, first_row_ + visible)};
}

}  // namespace rsvp::ui
