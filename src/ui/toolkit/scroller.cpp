#include "ui/toolkit/scroller.h"

#include <cmath>
#include <utility>

namespace rsvp::ui {

namespace {

constexpr int kRowsPerNotch = 3;

}  // namespace

Scroller::Range Scroller::follow(Canvas& canvas, const Box& box, std::optional<std::size_t> selected,
                                 std::size_t rows) {
  const auto visible = static_cast<std::size_t>(canvas.rows(box));
  if (visible > std::exchange(visible_rows_, visible) + 1) first_row_ = 0;
  if (selected && scrolled_after_ != canvas.inputs_done()) {
    const std::size_t margin = std::min<std::size_t>(2, visible / 3);
    if (*selected + margin >= first_row_ + visible) first_row_ = *selected + margin + 1 - visible;
    first_row_ = std::min(first_row_, *selected - std::min(*selected, margin));
  }
  first_row_ = std::min(first_row_, rows - std::min(rows, visible));
  if (visible > 0 && visible < rows) draw_bar(canvas, box, rows);
  return {first_row_, std::min(rows, first_row_ + visible)};
}

void Scroller::scroll_by(std::ptrdiff_t rows) {
  first_row_ =
      static_cast<std::size_t>(std::max<std::ptrdiff_t>(0, static_cast<std::ptrdiff_t>(first_row_) + rows));
}

void Scroller::draw_bar(Canvas& canvas, const Box& box, std::size_t rows) {
  const Box track = Box(box).take_right(canvas.cell);
  const auto hidden = static_cast<double>(rows - visible_rows_);
  const int length =
      std::max(static_cast<int>(static_cast<std::size_t>(track.height) * visible_rows_ / rows), canvas.row());
  const double rows_per_pixel = hidden / std::max(1, track.height - length);
  const auto move = [this, inputs = canvas.inputs_done(), rows_per_pixel, length,
                     track](const Pointed& pointed) {
    scrolled_after_ = inputs;
    if (pointed.gesture == Gesture::Wheel) return scroll_by(kRowsPerNotch * pointed.notches);
    const double below_top = pointed.y * track.height * rows_per_pixel - static_cast<double>(first_row_);
    const double thumb = length * rows_per_pixel;
    if (pointed.gesture != Gesture::Drag)
      grip_ = below_top >= 0 && below_top <= thumb ? below_top : thumb / 2;
    scroll_by(std::lround(below_top - grip_));
  };
  canvas.declare({.box = box, .takes_wheel = true, .on_screen = move});
  canvas.declare({.box = track, .takes_clicks = true, .takes_drags = true, .on_screen = move});

  const bool is_pointed_at = canvas.is_under_pointer(track);
  Box bar = Box(track).take_right((is_pointed_at ? 6 : 3) * canvas.hairline());
  bar.take_top(static_cast<int>(static_cast<double>(first_row_) / rows_per_pixel));
  canvas.fill(bar.take_top(length), is_pointed_at ? theme::kLabel : theme::kFaint.faded(140),
              Role::VerticalLine);
}

}  // namespace rsvp::ui
