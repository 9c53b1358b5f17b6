#include "ui/terminal/terminal_screen.h"

#include <fmt/core.h>

#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "ui/frames/frame_strip.h"
#include "ui/screen/bars.h"
#include "ui/terminal/gauges.h"
#include "ui/terminal/raster.h"
#include "ui/threads/thread_slots.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastTerminalColumns = 24;
constexpr int kLeastTerminalRows = 6;
constexpr int kRowsForTitle = 12;
constexpr int kRowsForProfile = 9;
constexpr int kRowsForWholePage = 14;
constexpr int kColumnsForTree = 76;   // beside the list
constexpr int kColumnsForCode = 130;  // likewise

// A window has this in its title bar.
void draw_terminal_title(Canvas& canvas, Box& box, const View& view) {
  const Target& target = view.snapshot->root().target;
  const Phrase keys = Phrase("[?]", theme::kAccent) + plain(" help  ") + hint_before(Command::Quit, "quit");
  Phrase pid = label(fmt::format("  PID {}", target.pid.value));
  if (const std::uint64_t all = count_processes(*view.snapshot).all; all > 1)
    pid += optional_part(3, label(", one of " + counted_processes(all)));
  const std::string path = printable(target.path);
  const std::string_view name = file_name_of(path);
  const int space = canvas.columns(box) - keys.columns() - pid.columns() - columns_of(name) - 10;
  const std::string folder = path.substr(0, path.size() - name.size());
  canvas.begin_panel(box);
  draw_strip(canvas, box,
             Phrase("rsvp  ", theme::kAccent, true) +
                 label(keep_end(folder, static_cast<std::size_t>(std::max(0, space)))) +
                 heading(std::string(name)) + optional_part(2, pid),
             optional_part(1, keys));
}

// Strips the colour escape sequences.
std::string last_output_line(std::string_view output) {
  std::string text;
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (output.substr(i).starts_with("\x1b[")) {
      i = std::min(output.find_first_not_of("0123456789;:?", i + 2), output.size());
    } else {
      text += output[i] == '\t' ? ' ' : output[i];
    }
  }
  text.erase(text.find_last_not_of(" \r\n") + 1);
  return printable(text.substr(text.find_last_of("\r\n") + 1));
}

void draw_held_output(Canvas& canvas, Box box, const HeldOutput& output) {
  canvas.begin_panel(box);
  const Phrase held = label(bytes_text(static_cast<double>(output.bytes))) + faint(" held  ");
  draw_strip(canvas, box, heading("OUTPUT  ") + plain(keep_start(last_output_line(output.end), 200)),
             (output.bytes > 0 ? optional_part(1, held) : Phrase()) + Phrase("[Ctrl+O]", theme::kAccent) +
                 plain(" see it, and type"));
}

// Cuts its space off the top of `box`, and leaves at least `kept` pixels. The threads are dropped first.
void draw_terminal_overview(Canvas& canvas, Box& box, const View& view, int kept) {
  const auto fits = [&](int height) { return box.height - height >= kept; };
  const int rows_each = std::clamp(canvas.rows(box) / 15, 1, 3);
  const int gauges = gauges_height(canvas, box.width, view, rows_each);
  const int wanted = std::max(kept, box.height * 11 / 20);
  if (const int frames = frames_height(canvas, box.width, view, 0); fits(frames))
    draw_frames(canvas, box.take_top(frames), view);
  if (fits(gauges)) draw_gauges(canvas, box.take_top(gauges), view, rows_each);
  const int threads = threads_height(canvas, box.width, view, box.height - wanted);
  if (fits(threads)) draw_threads(canvas, box.take_top(threads), view);
}

}  // namespace

std::optional<Input> TerminalScreen::handle(const Event& event) {
  Reaction meaning;
  // Many terminals keep F1 for themselves.
  if (const auto* key = std::get_if<KeyEvent>(&event))
    meaning.input = key->key == letter('?') ? Command::Help : command_for(key->key);
  const std::optional<Input> input = panels_.handle(event, meaning).input;
  const Command* command = input ? input->command() : nullptr;
  return command != nullptr && needs_window(*command) ? std::nullopt : input;
}

Cells TerminalScreen::draw(const View& view, int columns, int rows, const std::optional<HeldOutput>& output) {
  Canvas canvas(kTerminalMetrics, {.inputs_done = view.commands_done});
  Box rest = terminal_area(columns, rows);
  if (columns < kLeastTerminalColumns || rows < kLeastTerminalRows) {
    canvas.write_line(rest, heading("too small"));
    canvas.write_line(rest, hint_before(Command::Quit, "quit"));
    return rasterise(canvas, columns, rows);
  }
  if (rows >= kRowsForTitle) draw_terminal_title(canvas, rest, view);
  draw_header(canvas, rest, view, 0);
  draw_footer(canvas, rest, view);
  if (output && rows >= kRowsForTitle) draw_held_output(canvas, rest.take_bottom(canvas.row()), *output);
  if (panels_.is_help_open()) {
    panels_.draw_help(canvas, rest);
  } else {
    draw_middle(canvas, rest, view);
  }
  panels_.note_drawn(canvas);
  return rasterise(canvas, columns, rows);
}

void TerminalScreen::draw_middle(Canvas& canvas, Box box, const View& view) {
  const int bars = panels_.bars_height(canvas, box.width, view);
  if (view.state.page == Page::Overview) {
    // Code and flames need more rows than a list, but the graphs keep theirs while a range is selected.
    const bool needs_rows = (view.code || view.state.flame.is_open) && !view.state.timeline.range;
    draw_terminal_overview(canvas, box, view, bars + kRowsForProfile * canvas.row() * (needs_rows ? 2 : 1));
  } else {
    const int frames = frames_height(canvas, box.width, view, 0);
    if (canvas.rows(box) > 2 * kRowsForWholePage) draw_frames(canvas, box.take_top(frames), view);
    const int rows = std::max(0, box.height - bars) / canvas.row();
    const int page_rows = view.state.page == Page::Timeline
                              ? lanes_page_height(canvas, rows * canvas.row(), view) / canvas.row()
                              : std::max(rows / 2, std::min(kRowsForWholePage, rows - 6));
    panels_.draw_page(canvas, box.take_top(page_rows * canvas.row()), view);
  }
  panels_.draw_bars(canvas, box, view);
  const int columns = canvas.columns(box);
  const bool is_beside =
      !panels_.wants_one_column() && columns >= (view.code ? kColumnsForCode : kColumnsForTree);
  const int detail_rows = canvas.rows(box) * (view.code ? 14 : 11) / 20;
  panels_.draw_profile(canvas, box, view,
                       {is_beside ? columns / 2 * canvas.cell : 0, detail_rows * canvas.row()});
}

}  // namespace rsvp::ui
