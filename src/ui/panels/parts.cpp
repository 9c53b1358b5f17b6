#include "ui/panels/parts.h"

#include <utility>

#include "analysis/wording.h"
#include "model/text.h"

namespace rsvp::ui {
namespace {

constexpr int kShareColumns = 6;

}  // namespace

Colour band_colour(double share) {
  const Band band = band_of(share);
  if (band == Band::Hot) return theme::kHot;
  return band == Band::Warm ? theme::kWarm : theme::kCool;
}

Colour name_colour(const Function& function, Colour otherwise) {
  return function.unnamed ? theme::kUnnamed : otherwise;
}

std::string padded(const std::string& text, int columns) {
  return std::string(static_cast<std::size_t>(std::max(0, columns - columns_of(text))), ' ') + text;
}

void draw_strip(Canvas& canvas, Box& box, Phrase left, Phrase right) {
  const Box strip = box.take_top(canvas.strip());
  canvas.fill(strip, theme::kStrip);
  canvas.fill(Box(strip).take_top(canvas.hairline()), theme::kRule);
  canvas.spread(strip.inset(canvas.cell), std::move(left), std::move(right));
}

void draw_share(Canvas& canvas, Box& row, double share, int bar_columns) {
  const Colour colour = band_colour(share);
  canvas.write(row.take_left(share_width(canvas, bar_columns)),
               Phrase(padded(percent_text(share), kShareColumns) + " ", colour) +
                   meter(share, bar_columns, colour.faded(215)));
}

int share_width(const Metrics& metrics, int bar_columns) {
  return (kShareColumns + bar_columns + 2) * metrics.cell;
}

Messages& Messages::add(const std::string& text, Colour colour) {
  // Continuation lines are indented, so that two messages do not read as one.
  bool continues = false;
  for (const std::string& line : wrap(printable(text), width_ / metrics_.cell - 4)) {
    lines_.push_back({line, colour, std::exchange(continues, true)});
  }
  return *this;
}

Messages& Messages::add(std::span<const Warning> warnings, Topic topic) {
  for (const Warning& warning : warnings) {
    if (warning.topic == topic) add(warning.text, theme::kWarning);
  }
  return *this;
}

int Messages::height() const {
  return static_cast<int>(lines_.size()) * metrics_.row();
}

void Messages::draw(Canvas& canvas, Box& box) const {
  Box rest = box.take_bottom(height());
  for (const Line& line : lines_) {
    const Box row = rest.take_top(canvas.row());
    canvas.fill(row, line.colour.faded(22));
    canvas.fill(Box(row).take_left(2 * canvas.hairline()), line.colour);
    Box text = row.inset(canvas.cell);
    if (line.continues) text.take_left(2 * canvas.cell);
    canvas.write(text, {line.text, line.colour});
  }
}

}  // namespace rsvp::ui
