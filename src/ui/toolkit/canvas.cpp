#include "ui/toolkit/canvas.h"

#include <cmath>

namespace rsvp::ui {

Box Box::take_top(int pixels) {
  const Box piece{x, y, width, std::clamp(pixels, 0, height)};
  y += piece.height;
  height -= piece.height;
  return piece;
}

Box Box::take_bottom(int pixels) {
  pixels = std::clamp(pixels, 0, height);
  height -= pixels;
  return {x, bottom(), width, pixels};
}

Box Box::take_left(int pixels) {
  const Box piece{x, y, std::clamp(pixels, 0, width), height};
  x += piece.width;
  width -= piece.width;
  return piece;
}

Box Box::take_right(int pixels) {
  pixels = std::clamp(pixels, 0, width);
  width -= pixels;
  return {right(), y, pixels, height};
}

Box Box::inset(int sideways, int vertically) const {
  return {x + sideways, y + vertically, std::max(0, width - 2 * sideways),
          std::max(0, height - 2 * vertically)};
}

void Canvas::fill(const Box& box, Colour colour, Role role) {
  if (box.width > 0 && box.height > 0) add(FillShape{box, colour, role});
}

void Canvas::bar(const Box& box, double share, Colour colour) {
  Box track{box.x, box.middle() - cell / 2, box.width, cell};
  const auto length = static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * box.width));
  fill(track.take_left(share > 0 ? std::max(length, hairline()) : 0), colour, Role::Bar);
  fill(track, theme::kLabel.faded(28), Role::Track);
}

void Canvas::write(const Box& box, Phrase phrase) {
  if (box.height < row()) return;
  Phrase nothing;
  drop_optional(phrase, nothing, columns(box));
  phrase = cut(std::move(phrase), columns(box));
  Box line{box.x, box.y + (box.height - row()) / 2, box.width, row()};
  for (Span& span : phrase.spans) {
    const Box place = line.take_left(columns_of(span.text) * cell);
    if (span.command) clickable(place, *span.command);
    if (span.meter) {
      bar(place, *span.meter, span.colour);
    } else if (!span.text.empty()) {
      add(TextShape{place, std::move(span.text), span.colour, span.bold, panel_});
    }
  }
}

std::optional<Pixel> Canvas::hover(const Box& box) {
  declare({.box = box, .follows_pointer = true});
  return is_under_pointer(box) ? surroundings_.pointer : std::nullopt;
}

bool Canvas::is_under_pointer(const Box& box) const {
  return surroundings_.pointer && box.holds(surroundings_.pointer->x, surroundings_.pointer->y);
}

void Canvas::write_right(Box box, Phrase phrase) {
  const int width = phrase.columns() * cell;
  write(box.take_right(width), std::move(phrase));
}

void Canvas::spread(Box box, Phrase left, Phrase right) {
  constexpr int kColumnsBetween = 2;
  drop_optional(left, right, columns(box) - kColumnsBetween);
  const int right_width = right.columns() == 0 ? 0 : (right.columns() + kColumnsBetween) * cell;
  write_right(box.take_right(right_width), std::move(right));
  write(box, std::move(left));
}

}  // namespace rsvp::ui
