#include "ui/processes/processes_page.h"

#include <array>

#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "ui/processes/processes_page_view.h"
#include "ui/timeline/time_range.h"

namespace rsvp::ui {
namespace {

constexpr int kProcessNameColumns = 22;
constexpr int kMarkColumns = 4;  // the tick box and the fold mark
constexpr int kLeastStateColumns = 18;
constexpr int kLeastCommandColumns = 10;
constexpr int kLeastColumnsForProcessKeys = 84;
constexpr int kLeastRowsForDetails = 6;

// In the order of the screen.
enum ProcessColumn : std::uint8_t {
  PidColumn,
  LoadColumn,
  CpuColumn,
  ResidentColumn,
  PeakColumn,
  ReadColumn,
  WrittenColumn,
  ProcessColumns
};
using UsageCells = std::array<std::string, ProcessColumns>;
constexpr std::array<int, ProcessColumns> kProcessColumnWidths{7, 8, 9, 9, 7, 8, 8};

struct ProcessLayout {
  int name = kProcessNameColumns;
  int bar = 2;
  std::array<bool, ProcessColumns> shows{};
};

// Columns are given room in the order of their use. Those about the present need a living process.
ProcessLayout process_layout(const Canvas& canvas, int columns, bool has_present) {
  ProcessLayout layout;
  columns -= kMarkColumns + share_width(canvas, layout.bar) / canvas.cell;
  layout.name = std::clamp(columns, 0, kProcessNameColumns);
  columns -= layout.name;
  for (const ProcessColumn column : {CpuColumn, has_present ? ResidentColumn : PeakColumn, ReadColumn,
                                     WrittenColumn, LoadColumn, PidColumn, PeakColumn}) {
    if (layout.shows.at(column) || (column == LoadColumn && !has_present)) continue;
    if (columns <= kProcessColumnWidths.at(column)) return layout;
    layout.shows.at(column) = true;
    columns -= kProcessColumnWidths.at(column) + 1;
  }
  layout.bar += std::clamp(columns - 2 * kLeastStateColumns, 0, 6);
  return layout;
}

void draw_usage_cells(Canvas& canvas, Box& row, const ProcessLayout& layout, const UsageCells& cells,
                      Colour colour) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (layout.shows.at(i))
      write_cell(canvas, row, kProcessColumnWidths.at(i),
                 {cells.at(i), i == PidColumn || cells.at(i) == kUnknownFigure ? theme::kFaint : colour});
  }
  row.take_left(canvas.cell);
}

UsageCells cells_of(const ProcessesPageRow& row) {
  const UsageTexts usage = usage_texts(row.figures.usage);
  const auto known = [](const std::string& text) { return text.empty() ? kUnknownFigure : text; };
  const bool is_alive = row.figures.alive > 0;
  return {row.is_one_process() ? std::to_string(row.process->target.pid.value) : "",
          is_alive || row.figures.load >= 0.005 ? whole_percent(row.figures.load) : "",
          known(usage.cpu_time),
          is_alive ? known(usage.resident) : "",
          known(usage.peak),
          known(usage.read),
          known(usage.written)};
}

Phrase process_name_phrase(const ProcessesPageRow& row, const ProcessLayout& layout) {
  const Colour colour = row.included == 0       ? theme::kFaint
                        : row.figures.alive > 0 ? theme::kBright
                                                : theme::kText;
  const std::string count = count_text(row.figures.count);
  if (!row.is_member) {
    const Phrase times = label(row.is_one_process() ? "" : " ×" + count);
    return cut({row.process->name, colour}, layout.name - 1 - times.columns()) + times;
  }
  if (!row.is_one_process()) return {"  " + count + " earlier", colour};
  return {"  " + (layout.shows.at(PidColumn) ? row.process->name
                                             : "PID " + std::to_string(row.process->target.pid.value)),
          colour};
}

// The end of a command line tells namesakes apart, and says more than an ordinary exit does.
Phrase process_state_phrase(const ProcessesPageRow& row, int columns) {
  const ProcessRecord& process = *row.process;
  if (!row.is_one_process()) return label(row.state);
  Phrase state = label(process.exit && !process.command_line.empty() ? "ended" : row.state);
  if (process.exit && (process.exit->signal || process.exit->code.value_or(0) != 0))
    state = {row.state, process.exit->signal ? theme::kHot : theme::kWarning};
  const int left = columns - state.columns() - 2;
  return left < kLeastCommandColumns
             ? state
             : state + faint("  " + keep_end(process.command_line, static_cast<std::size_t>(left)));
}

void draw_process_row(Canvas& canvas, Box& box, const ProcessesPageView& page, const ProcessesPageRow& row,
                      const ProcessLayout& layout, bool is_selected) {
  const auto spot = [&](ProcessSpot kind) {
    return Spot{Part::Processes, static_cast<int>(kind), row.process->id.value, row.is_member ? 1 : 0};
  };
  Box line = take_row(canvas, box, is_selected, spot(ProcessSpot::Row));
  const Box tick = line.take_left(2 * canvas.cell);
  canvas.clickable(tick, spot(ProcessSpot::Tick));
  draw_tick_box(canvas, tick, row.included > 0);
  draw_share(canvas, line, row.figures.tally.share_of(page.total), layout.bar);
  const Box fold = line.take_left(2 * canvas.cell);
  if (row.can_unfold) {
    canvas.clickable(fold, spot(ProcessSpot::Fold));
    draw_fold_mark(canvas, Box(fold).take_left(canvas.cell), row.is_unfolded, theme::kAccent);
  }
  canvas.write(line.take_left(layout.name * canvas.cell), process_name_phrase(row, layout));
  draw_usage_cells(canvas, line, layout, cells_of(row), row.included > 0 ? theme::kText : theme::kFaint);
  if (canvas.columns(line) >= kLeastStateColumns)
    canvas.write(line, process_state_phrase(row, canvas.columns(line)));
}

void draw_process_headings(Canvas& canvas, Box row, const ProcessLayout& layout) {
  row.take_left(2 * canvas.cell);
  canvas.write(row.take_left(share_width(canvas, layout.bar)), faint(" share"));
  row.take_left(2 * canvas.cell);
  canvas.write(row.take_left(layout.name * canvas.cell), faint("process"));
  draw_usage_cells(canvas, row, layout, {"pid", "CPU now", "CPU time", "resident", "peak", "read", "written"},
                   theme::kFaint);
  if (canvas.columns(row) >= kLeastStateColumns) canvas.write(row, faint("state"));
}

// What the selected row has no room for.
Phrase process_details(const Snapshot& snapshot, const ProcessesPageRow& row) {
  if (!row.is_one_process()) {
    return plain(row.process->name) + label(": " + counted_processes(row.figures.count)) +
           optional_part(2, label(", " + row.state)) +
           optional_part(3, faint("  the peak is that of the largest"));
  }
  const ProcessRecord& process = *row.process;
  Phrase phrase = plain(process_title(process));
  if (process.parent) phrase += optional_part(4, label(", child of " + std::to_string(process.parent.value)));
  phrase +=
      optional_part(3, label(", seen from " + moment_text(snapshot, process.start) +
                             (process.end ? " for " + duration_text(*process.end - process.start) : "")));
  if (process.exit) phrase += optional_part(2, label(", " + row.state));
  return phrase;
}

Phrase process_count_phrase(const ProcessesPageView& page) {
  if (page.included < page.count.all) {
    return figure(count_text(page.included)) + label(" of " + counted_processes(page.count.all)) +
           optional_part(5,
                         label(", with ") + figure(percent_text(page.included_total.share_of(page.total))));
  }
  return label(counted_processes(page.count.all)) +
         optional_part(5, label(", " + count_text(page.count.alive) + " alive"));
}

}  // namespace

Phrase ProcessesPage::keys(const View& view) {
  if (!view.state.page_has_focus() || !view.processes_page) return hint_before(Command::SwitchFocus, "focus");
  const int rank = view.state.viewport.profile_columns < kLeastColumnsForProcessKeys ? 2 : 0;
  const ProcessesPageRow& row =
      view.processes_page->rows[view.processes_page->selected_row(view.state.processes)];
  Phrase fold;
  if (row.can_unfold || row.is_member) {
    const bool folds = row.is_member || row.is_unfolded;
    fold = hint(folds ? Command::Left : Command::Right) +
           optional_part(rank, plain(folds ? " fold" : " unfold")) + label("  ");
  }
  return fold + hint(Command::ToggleScene) +
         optional_part(rank, plain(row.included == row.figures.count ? " exclude" : " include")) +
         label("  ") + hint(Command::Enter) + optional_part(rank, plain(" alone"));
}

void ProcessesPage::draw(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  if (!view.processes_page) return;
  const ProcessesPageView& page = *view.processes_page;
  const std::size_t selected = page.selected_row(view.state.processes);
  const ProcessLayout layout =
      process_layout(canvas, canvas.columns(box) - 3, !page.snapshot->exit && !view.is_recording);
  box.take_top(canvas.gap());
  if (canvas.rows(box) >= kLeastRowsForDetails) {
    Box details = box.take_bottom(2 * canvas.row() + canvas.gap());
    const ProcessesPageRow& row = page.rows[selected];
    details.take_top(canvas.gap());
    canvas.fill(details, theme::kStrip, Role::Strip);
    canvas.spread(take_row(canvas, details), process_details(*page.snapshot, row),
                  optional_part(1, label("  ") + process_count_phrase(page)));
    const Box line = take_row(canvas, details);
    const std::string& command = row.process->command_line;
    canvas.write(line, row.is_one_process() && !command.empty()
                           ? plain(keep_ends(command, static_cast<std::size_t>(canvas.columns(line))))
                           : faint("CPU time, peak and I/O cover the whole run; ~ marks an estimate"));
  }
  Box headings = take_row(canvas, box);
  headings.take_right(canvas.cell);
  draw_process_headings(canvas, headings, layout);
  box.take_top(canvas.gap());
  const Scroller::Range shown = scroller_.follow(canvas, box, selected, page.rows.size());
  box.take_right(canvas.cell);
  for (std::size_t i = shown.first; i < shown.end; ++i)
    draw_process_row(canvas, box, page, page.rows[i], layout, i == selected && view.state.page_has_focus());
}

}  // namespace rsvp::ui
