#include "ui/toolkit/state_shapes.h"

#include <algorithm>

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

void draw_stripes(Canvas& canvas, const Box& box, Colour colour) {
  const int width = 2 * canvas.hairline();
  for (int x = box.x - box.x % (2 * width); x < box.right(); x += 2 * width) {
    const int left = std::max(x, box.x);
    canvas.fill({left, box.y, std::min(x + width, box.right()) - left, box.height}, colour,
                Role::VerticalLine);
  }
}

void draw_state_box(Canvas& canvas, const Box& box, Activity state, int label_width) {
  const int pen = canvas.hairline();
  const Colour colour = activity_colour(state);
  if (canvas.in_terminal && canvas.columns(box) > 0) {
    const char* shade = state == Activity::Runnable ? "▒" : "░";
    canvas.fill(box, colour.faded(70), Role::Strip);
    Box rest = box.inset(0, (box.height - canvas.row()) / 2);
    rest.take_left(label_width);
    while (canvas.columns(rest) > 0)
      canvas.write(rest.take_left(canvas.cell), {state == Activity::Running ? "█" : shade, colour});
    return;
  }
  canvas.block(box, colour, Role::Strip);
  Box inside = box.inset(pen, pen);
  canvas.block(inside, theme::kBackground.faded(state == Activity::Running ? 140 : 235), Role::Strip);
  inside.take_left(label_width);
  if (state == Activity::Runnable) draw_stripes(canvas, inside, colour.faded(130));
}

void draw_outline(Canvas& canvas, Box box, int pen, Colour colour) {
  canvas.fill(box.take_top(pen), colour);
  canvas.fill(box.take_bottom(pen), colour);
  canvas.fill(box.take_left(pen), colour);
  canvas.fill(box.take_right(pen), colour);
}

void draw_link(Canvas& canvas, int x, int from_y, int to_y, const Stroke& stroke) {
  const int top = std::min(from_y, to_y);
  const int bottom = std::max(from_y, to_y);
  const int pen = canvas.hairline();
  const int dash = stroke.is_dotted ? 2 * pen : bottom - top;
  for (int y = top; y < bottom; y += dash + 3 * pen)
    canvas.fill({x, y, pen, dash}, stroke.colour, stroke.is_dotted ? Role::Dot : Role::VerticalLine);
  if (stroke.has_head) draw_arrowhead(canvas, x, to_y, to_y > from_y, stroke.colour);
}

}  // namespace rsvp::ui
