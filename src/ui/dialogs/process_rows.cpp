#include "ui/dialogs/process_rows.h"

#include <fmt/core.h>

#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp::ui {
namespace {

struct ProcessCells {
  Phrase load;
  Phrase bar;
  Phrase memory;
  Phrase pid;
  Phrase user;
  Phrase name;
  Phrase command;
  Phrase obstacle;
};

void draw_process_cells(Canvas& canvas, Box row, const ProcessCells& cells) {
  const auto take = [&](int columns, int gap) {
    const Box cell = row.take_left(columns * canvas.cell);
    row.take_left(gap * canvas.cell);
    return cell;
  };
  const bool is_wide = canvas.columns(row) >= 90;
  canvas.write_right(take(5, 1), cells.load);
  if (is_wide) canvas.write(take(6, 1), cells.bar);
  canvas.write_right(take(7, 1), cells.memory);
  canvas.write_right(take(7, 2), cells.pid);
  canvas.write(take(is_wide ? 10 : 6, 1), cells.user);
  canvas.write(take(15, 2), cells.name);
  canvas.spread(row, cells.command, cells.obstacle);
}

}  // namespace

void draw_process_search(Canvas& canvas, Box& box, const std::string& search) {
  const int air = canvas.in_terminal ? 0 : canvas.cell;
  Box field = box.take_top(canvas.strip() + 2 * air).inset(canvas.cell, air);
  canvas.fill(field, theme::kRule, Role::Tint);
  if (!canvas.in_terminal) field = field.inset(canvas.hairline(), canvas.hairline());
  canvas.fill(field, theme::kBackground, Role::Tint);
  field = field.inset(canvas.cell - canvas.hairline());
  const std::string shown =
      keep_end(search, static_cast<std::size_t>(std::max(0, canvas.columns(field) - 1)));
  canvas.write(field.take_left(columns_of(shown) * canvas.cell), figure(shown));
  canvas.fill(field.take_left(2 * canvas.hairline()).inset(0, canvas.gap()), theme::kAccent,
              Role::VerticalLine);
  field.take_left(canvas.in_terminal ? canvas.cell : canvas.gap());
  if (search.empty()) canvas.write(field, faint("type to search by name, command line, user or pid"));
}

void draw_process_titles(Canvas& canvas, const Box& row) {
  draw_process_cells(
      canvas, row,
      {faint("cpu"), {}, faint("memory"), faint("pid"), faint("user"), faint("name"), faint("command")});
}

void draw_process_row(Canvas& canvas, const Box& row, const OfferedProcess& process, bool selected) {
  const bool is_barred = !process.obstacle.empty();
  const auto shown = [&](std::string text, Colour colour) {
    return Phrase(std::move(text), is_barred ? (selected ? theme::kLabel : theme::kFaint) : colour);
  };
  const Colour heat = process.load < 0.005 ? theme::kFaint : band_colour(process.load);
  const auto room = static_cast<std::size_t>(canvas.columns(row));
  draw_process_cells(
      canvas, row,
      {.load = shown(fmt::format("{:.0f}%", process.load * 100), heat),
       .bar = meter(process.load, 6, is_barred ? theme::kFaint : heat.faded(215)),
       .memory = shown(bytes_text(static_cast<double>(process.resident_bytes)), theme::kText),
       .pid = shown(std::to_string(process.pid.value), theme::kLabel),
       .user = shown(process.user, theme::kLabel),
       .name = shown(process.name, selected ? theme::kAccent : theme::kBright),
       .command = shown(keep_start(process.command_line, room), selected ? theme::kText : theme::kLabel),
       .obstacle = {process.obstacle, selected ? theme::kWarning : theme::kFaint}});
}

}  // namespace rsvp::ui
