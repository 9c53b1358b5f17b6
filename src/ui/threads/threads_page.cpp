#include "ui/threads/threads_page.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "analysis/wording/wording.h"
#include "ui/threads/thread_slots.h"
#include "ui/threads/threads_page_view.h"
#include "ui/timeline/time_axis.h"

namespace rsvp::ui {
namespace {

constexpr int kThreadBarColumns = 8;
constexpr int kThreadCountColumns = 9;
constexpr int kLeastColumnsForKeyWords = 76;
constexpr int kLeastColumnsForTids = 90;
constexpr int kLeastColumnsForTracks = 110;
constexpr int kColumnsBeforeTracks = 40;

// The columns that come before a thread's slot.
struct ThreadCells {
  Box tick;
  Box count;
  Box share;
  Box tid;
};

ThreadCells take_thread_cells(const Canvas& canvas, Box& row, bool is_wide) {
  ThreadCells cells;
  cells.tick = row.take_left(2 * canvas.cell);
  cells.count = row.take_left(is_wide ? kThreadCountColumns * canvas.cell : 0);
  row.take_left(is_wide ? canvas.cell : 0);
  cells.share = row.take_left(share_width(canvas, is_wide ? kThreadBarColumns : 2));
  cells.tid = row.take_left(is_wide ? kThreadCountColumns * canvas.cell : 0);
  row.take_left(is_wide ? 2 * canvas.cell : 0);
  return cells;
}

void draw_thread_headings(Canvas& canvas, Box row, const View& view, bool is_wide, int track_width) {
  const ThreadsPageView& page = *view.threads_page;
  const ThreadCells cells = take_thread_cells(canvas, row, is_wide);
  if (cells.count.width > 0) {
    canvas.write_right(cells.count, faint(view.profile->heading()));
    canvas.write_right(cells.tid, faint("tid"));
  }
  canvas.write(cells.share, faint(" share"));
  Phrase sum = figure(count_text(page.all)) + label(page.all == 1 ? " thread" : " threads");
  if (page.included < page.all) {
    sum = figure(count_text(page.included)) + label(" of ") + sum +
          optional_part(1, label(", with ") + figure(percent_text(page.included_total.share_of(page.total))));
  }
  Phrase title = faint("  thread") + optional_part(2, faint(", and what it does now"));
  if (view.timeline->slots)
    title =
        faint("thread") +
        optional_part(3, faint(view.timeline->range ? ", its CPU in the range" : ", its CPU in the run")) +
        optional_part(2, faint(", and what it ran most"));
  if (track_width == 0) return canvas.spread(row, title, sum);
  canvas.spread(row.take_right(track_width), optional_part(2, faint("CPU over time")), sum);
  canvas.write(row, title);
}

TimeRange bin_time(const ThreadsPageView& page, std::size_t bin) {
  const Duration before = page.first_bin.length() * static_cast<Duration::rep>(bin);
  return {page.first_bin.after + before, page.first_bin.until + before};
}

// The highest load in each column of `width` pixels.
std::vector<float> track_columns(const Box& row, int width, const TimeAxis& time, const ThreadsPageView& page,
                                 const std::vector<float>& track) {
  std::vector<float> columns(static_cast<std::size_t>(row.width / width));
  for (std::size_t bin = 0; bin < track.size(); ++bin) {
    const TimeRange span = bin_time(page, bin);
    const int end = std::min((time.x_of(span.until) - row.x + width - 1) / width, row.width / width);
    for (int i = std::max(0, std::min((time.x_of(span.after) - row.x) / width, end - 1)); i < end; ++i)
      columns[i] = std::clamp(track[bin], columns[i], 1.0F);
  }
  return columns;
}

// A full row is a whole core. A single sample can still be seen.
void draw_track(Canvas& canvas, Box row, const TimeAxis& time, const ThreadsPageView& page,
                const ThreadsPageRow& thread) {
  constexpr std::array kBlocks{"", "▁", "▂", "▃", "▄", "▅", "▆", "▇"};
  const int width = canvas.in_terminal ? canvas.cell : canvas.hairline();
  const int steps = canvas.in_terminal ? static_cast<int>(kBlocks.size()) - 1 : row.height / width - 3;
  const Colour colour = thread.is_included ? theme::kRunning.faded(215) : theme::kFaint;
  const std::vector<float> loads = track_columns(row, width, time, page, thread.track);
  const auto level_of = [&](std::size_t i) {
    return static_cast<int>(std::ceil(loads[i] * static_cast<float>(steps)));
  };
  for (std::size_t first = 0, end = 1; first < loads.size(); first = end++) {
    const int level = level_of(first);
    while (!canvas.in_terminal && end < loads.size() && level_of(end) == level) ++end;
    Box place = row.take_left(static_cast<int>(end - first) * width);
    if (level == 0) continue;
    if (canvas.in_terminal) {
      canvas.write(place, {kBlocks.at(level), colour});
    } else {
      canvas.fill(place.inset(0, width).take_bottom((level + 1) * width), colour);
    }
  }
}

// `box` has a row for each of the threads, and then one for the axis.
void draw_tracks(Canvas& canvas, Box box, const View& view, std::span<const ThreadsPageRow> threads) {
  const ThreadsPageView& page = *view.threads_page;
  const Box plot = box.take_top(static_cast<int>(threads.size()) * canvas.row());
  const TimeAxis time(plot, view);
  const ThreadsPageRow* pointed_at = nullptr;
  const auto draw_plot = [&] {
    Box rest = plot;
    for (const ThreadsPageRow& thread : threads) {
      const Box row = rest.take_top(canvas.row());
      if (canvas.is_under_pointer(row)) pointed_at = &thread;
      draw_track(canvas, row, time, page, thread);
    }
  };
  time.draw(canvas, box.take_top(canvas.row()), draw_plot, [&](const TimeRange& under) {
    if (pointed_at == nullptr) return label("CPU");
    float load = 0;
    for (std::size_t bin = 0; bin < pointed_at->track.size(); ++bin) {
      if (bin_time(page, bin).overlaps(under)) load = std::max(load, std::min(1.0F, pointed_at->track[bin]));
    }
    return label(with_distinct_name(pointed_at->slot, *page.snapshot).name) +
           figure(fmt::format(" {:.0f}%", load * 100));
  });
}

}  // namespace

Phrase ThreadsPage::keys(const View& view) {
  if (!view.state.page_has_focus()) return hint_before(Command::SwitchFocus, "focus");
  // On all but narrow screens, the tabs' names are dropped before these words.
  const int rank = view.state.viewport.profile_columns < kLeastColumnsForKeyWords ? 2 : 0;
  const ThreadsPageView* page = view.threads_page.get();
  const bool is_included = page == nullptr || page->rows.empty() ||
                           page->rows[page->row_of(view.state.selected_thread)].is_included;
  return hint(Command::ToggleScene) + optional_part(rank, plain(is_included ? " exclude" : " include")) +
         label("  ") + hint(Command::Enter) + optional_part(rank, plain(" alone"));
}

void ThreadsPage::draw(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  if (!view.threads_page) return;
  const ThreadsPageView& page = *view.threads_page;
  box.take_top(canvas.gap());
  const std::size_t selected = page.row_of(view.state.selected_thread);
  const int track_width = canvas.columns(box) >= kLeastColumnsForTracks
                              ? (canvas.columns(box) - kColumnsBeforeTracks) * 2 / 5 * canvas.cell
                              : 0;
  const bool is_wide = canvas.columns(box) - 2 >= kLeastColumnsForTids;
  draw_thread_headings(canvas, take_row(canvas, box), view, is_wide, track_width);
  box.take_top(canvas.gap());
  const Box tracks = Box(box).inset(canvas.cell).take_right(track_width);
  if (track_width > 0) box.take_bottom(canvas.row());
  const Scroller::Range shown = scroller_.follow(canvas, box, selected, page.rows.size());
  box.take_right(canvas.cell);
  // A wide page has a column for the tids.
  std::vector<ThreadSlot> slots;
  int name_columns = page.name_columns;
  for (std::size_t i = shown.first; i < shown.end; ++i) {
    slots.push_back(is_wide ? with_process_name(page.rows[i].slot, *page.snapshot)
                            : with_distinct_name(page.rows[i].slot, *page.snapshot));
    name_columns = std::max(name_columns, columns_of(slots.back().name));
  }
  for (std::size_t i = shown.first; i < shown.end; ++i) {
    const ThreadsPageRow& thread = page.rows[i];
    const auto spot = [&](ThreadSpot kind) {
      return Spot{Part::Threads, static_cast<int>(kind), thread.slot.id.value};
    };
    Box row = take_row(canvas, box, i == selected && view.state.page_has_focus(), spot(ThreadSpot::Row));
    row.take_right(track_width);
    const ThreadCells cells = take_thread_cells(canvas, row, is_wide);
    canvas.clickable(cells.tick, spot(ThreadSpot::Tick));
    draw_tick_box(canvas, cells.tick, thread.is_included);
    if (cells.count.width > 0) {
      const std::string count = view.profile->is_timed || view.profile->query.measure().is_of_blocks
                                    ? view.profile->text_of(thread.tally)
                                    : cell_count_text(thread.tally.samples);
      canvas.write_right(cells.count, {count, thread.is_included ? theme::kText : theme::kFaint});
      canvas.write_right(cells.tid, faint(thread.tid ? std::to_string(thread.tid.value) : kUnknownFigure));
    }
    Box share = cells.share;
    draw_share(canvas, share, thread.tally.share_of(page.total),
               cells.count.width > 0 ? kThreadBarColumns : 2);
    draw_thread_slot(canvas, row, slots[i - shown.first], name_columns, thread.is_included);
  }
  if (track_width > 0)
    draw_tracks(canvas, tracks, view, std::span(page.rows).subspan(shown.first, shown.end - shown.first));
}

}  // namespace rsvp::ui
