#include "ui/toolkit/parts.h"

#include <fmt/core.h>

#include <utility>

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "ui/functions/search.h"

namespace rsvp::ui {
namespace {

constexpr int kShareColumns = 6;

std::string_view with_inner_scopes(std::string_view name, int scopes) {
  std::size_t colons = name.rfind("::");
  for (; scopes > 0 && colons != std::string_view::npos; --scopes)
    colons = name.substr(0, colons).rfind("::");
  return colons == std::string_view::npos ? name : name.substr(colons + 2);
}

Phrase dismissal_hint() {
  return hint_before(Command::DismissWarnings, "hide");
}

}  // namespace

Colour band_colour(double share) {
  const Band band = band_of(share);
  if (band == Band::Hot) return theme::kHot;
  return band == Band::Warm ? theme::kWarm : theme::kCool;
}

Colour name_colour(const Function& function, Colour otherwise) {
  return function.unnamed ? theme::kUnnamed : otherwise;
}

Colour activity_colour(Activity activity) {
  if (activity == Activity::Running) return theme::kRunning;
  if (activity == Activity::Runnable) return theme::kRunnable;
  return activity == Activity::Waiting ? theme::kWaiting : theme::kFaint;
}

Colour drop_colour(unsigned dropped, const FrameRules& rules) {
  return dropped >= rules.large_drop ? theme::kLargeDrop : theme::kSmallDrop;
}

std::string cell_count_text(std::uint64_t count) {
  return count < 1'000'000 ? count_text(count) : amount_text(static_cast<double>(count));
}

std::string whole_percent(double share) {
  return fmt::format("{:.0f}%", share * 100);
}

Phrase swatch(Colour colour) {
  return meter(1, 1, colour) + label(" ");
}

std::string padded(const std::string& text, int columns) {
  return std::string(static_cast<std::size_t>(std::max(0, columns - columns_of(text))), ' ') + text;
}

void draw_strip(Canvas& canvas, Box& box, Phrase left, Phrase right) {
  const Box strip = box.take_top(canvas.strip());
  canvas.fill(strip, theme::kStrip, Role::Strip);
  canvas.fill(Box(strip).take_top(canvas.hairline()), theme::kRule);
  canvas.spread(strip.inset(canvas.cell), std::move(left), std::move(right));
}

Box take_row(Canvas& canvas, Box& box, bool selected) {
  const Box row = box.take_top(canvas.row());
  if (selected) canvas.fill(row, theme::kSelection, Role::Selected);
  return row.inset(canvas.cell);
}

Box take_row(Canvas& canvas, Box& box, bool selected, Spot spot) {
  const Box row = Box(box).take_top(canvas.row());
  canvas.clickable(row, spot);
  if (canvas.is_under_pointer(row)) canvas.fill(row, theme::kStrip, Role::Strip);
  return take_row(canvas, box, selected);
}

void draw_tick_box(Canvas& canvas, const Box& place, bool is_ticked) {
  if (canvas.in_terminal) return canvas.write(place, is_ticked ? Phrase("■", theme::kAccent) : faint("□"));
  const int size = canvas.cell + 2 * canvas.hairline();
  const Box box{place.x, place.middle() - size / 2, size, size};
  canvas.fill(box, is_ticked ? theme::kAccent : theme::kFaint);
  if (!is_ticked) canvas.fill(box.inset(canvas.hairline(), canvas.hairline()), theme::kBackground);
}

void draw_fold_mark(Canvas& canvas, const Box& box, bool is_unfolded, Colour colour) {
  if (canvas.in_terminal) return canvas.write_right(box, {is_unfolded ? "▾" : "▸", colour});
  const int x = box.x + box.width / 2;
  const int size = canvas.gap();
  if (is_unfolded) return draw_arrowhead(canvas, x, box.middle() + size / 2 + 1, true, colour);
  for (int i = 0; i < size; ++i)
    canvas.fill({x + size / 2 - i - 1, box.middle() - i, 1, 2 * i + canvas.hairline()}, colour);
}

Phrase searched_name(std::string_view name, int columns, Colour colour, bool bold, std::string_view search) {
  const std::string text = shorten_name(name, columns);
  for (std::string_view word = take_word(search); !word.empty(); word = take_word(search)) {
    const std::size_t place = find_word(text, word);
    if (place == std::string::npos) continue;
    return Phrase(text.substr(0, place), colour, bold) +
           Phrase(text.substr(place, word.size()), theme::kAccent, true) +
           Phrase(text.substr(place + word.size()), colour, bold);
  }
  return {text, colour, bold};
}

std::string with_short_names(std::string_view sentence, int columns) {
  std::string text(sentence);
  for (int scopes = 1; scopes >= 0 && columns_of(text) > columns; --scopes) {
    text.clear();
    std::string_view rest = sentence;
    for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest))
      text += (text.empty() ? "" : " ") + std::string(with_inner_scopes(word, scopes));
  }
  return text;
}

Phrase time_label(const View& view) {
  if (view.state.timeline.range) return {"in range  ", theme::kAccent};
  return view.is_recording ? optional_part(4, faint("whole run  ")) : Phrase();
}

Phrase counted_time_label(const View& view) {
  const std::optional<TimeRange>& range = view.state.timeline.range;
  const std::optional<Usage>& usage = view.resources->chosen;
  if (!range || !usage) return {};
  const Duration counted = usage->rates.time - usage->since;
  return counted > range->length() * 3 / 2 ? label(" in " + time_text(counted)) : Phrase();
}

Phrase totals_label(const View& view) {
  return view.snapshot->has_several_processes() ? label("all processes  ") : Phrase();
}

void draw_rule(Canvas& canvas, Box& box) {
  const Box padding = box.take_top(canvas.gap() + canvas.hairline()).inset(canvas.cell);
  canvas.fill({padding.x, padding.middle(), padding.width, std::min(padding.height, canvas.hairline())},
              theme::kRule, Role::HorizontalLine);
}

void write_cell(Canvas& canvas, Box& row, int columns, Phrase phrase) {
  if (columns <= 0) return;
  canvas.write_right(row.take_left(columns * canvas.cell), std::move(phrase));
  row.take_left(canvas.cell);
}

void draw_cells(Canvas& canvas, Box& row, const std::vector<Phrase>& figures) {
  Box cells = row.take_right(static_cast<int>(figures.size()) * kCellColumns * canvas.cell);
  for (const Phrase& text : figures) canvas.write_right(cells.take_left(kCellColumns * canvas.cell), text);
}

void draw_paragraph(Canvas& canvas, Box& box, const std::string& text, Colour colour) {
  for (std::string& line : wrap(text, canvas.columns(box) - 2, canvas.rows(box))) {
    canvas.write(take_row(canvas, box), {std::move(line), colour});
  }
}

void draw_arrowhead(Canvas& canvas, int x, int y, bool points_down, Colour colour) {
  if (canvas.in_terminal) {
    return canvas.write({x - x % canvas.cell, y - canvas.row() / 2, canvas.cell, canvas.row()},
                        {points_down ? "↓" : "↑", colour});
  }
  for (int i = 0; i < canvas.gap(); ++i) {
    canvas.fill({x - i, points_down ? y - i - 1 : y + i, 2 * i + canvas.hairline(), 1}, colour);
  }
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
  for (const std::string& line : wrap(printable(text), columns())) {
    lines_.push_back({line, colour, std::exchange(continues, true)});
  }
  return *this;
}

Messages& Messages::add(const Warning& warning) {
  add(text_of(warning), theme::kWarning);
  if (lines_.empty()) return *this;
  warnings_.push_back(warning);
  last_warning_line_ = lines_.size() - 1;
  return *this;
}

Messages& Messages::add(std::span<const Warning> warnings, Topic topic) {
  for (const Warning& warning : warnings) {
    if (warning.topic == topic) add(warning);
  }
  return *this;
}

bool Messages::hint_needs_a_line() const {
  return !warnings_.empty() &&
         columns_of(lines_[last_warning_line_].text) + 2 + dismissal_hint().columns() > columns();
}

int Messages::height() const {
  return (static_cast<int>(lines_.size()) + (hint_needs_a_line() ? 1 : 0)) * metrics_.row();
}

void Messages::draw(Canvas& canvas, Box& box) const {
  Box rest = box.take_bottom(height());
  const auto take_line = [&](Colour colour) {
    const Box row = rest.take_top(canvas.row());
    canvas.fill(row, colour.faded(22), Role::Tint);
    canvas.fill(Box(row).take_left(2 * canvas.hairline()), colour, Role::VerticalLine);
    return row.inset(canvas.cell);
  };
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    const Line& line = lines_[i];
    Box text = take_line(line.colour);
    if (line.continues) text.take_left(2 * canvas.cell);
    canvas.write(text, {line.text, line.colour});
    if (!warnings_.empty() && i == last_warning_line_)
      canvas.write_right(hint_needs_a_line() ? take_line(line.colour) : text, dismissal_hint());
  }
  for (const Warning& warning : warnings_) canvas.note_warning(warning);
}

}  // namespace rsvp::ui
