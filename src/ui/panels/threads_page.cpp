#include "ui/panels/threads_page.h"

#include <fmt/core.h>

#include "analysis/wording.h"
#include "ui/panels/thread_slots.h"
#include "ui/views/threads_page_view.h"

namespace rsvp::ui {
namespace {

constexpr int kThreadBarColumns = 8;
constexpr int kThreadCountColumns = 9;
constexpr int kLeastColumnsForTids = 90;

void draw_tick_box(Canvas& canvas, const Box& place, bool is_ticked) {
  const int size = canvas.cell + 2 * canvas.hairline();
  const Box box{place.x, place.middle() - size / 2, size, size};
  canvas.fill(box, is_ticked ? theme::kAccent : theme::kFaint);
  if (!is_ticked) canvas.fill(box.inset(canvas.hairline(), canvas.hairline()), theme::kBackground);
}

// The columns that come before a thread's slot.
struct ThreadCells {
  Box tick;
  Box count;
  Box share;
  Box tid;
};

ThreadCells take_thread_cells(const Canvas& canvas, Box& row) {
  const bool is_wide = canvas.columns(row) >= kLeastColumnsForTids;
  ThreadCells cells;
  cells.tick = row.take_left(2 * canvas.cell);
  cells.count = row.take_left(is_wide ? kThreadCountColumns * canvas.cell : 0);
  row.take_left(is_wide ? canvas.cell : 0);
  cells.share = row.take_left(share_width(canvas, is_wide ? kThreadBarColumns : 2));
  cells.tid = row.take_left(is_wide ? kThreadCountColumns * canvas.cell : 0);
  row.take_left(is_wide ? 2 * canvas.cell : 0);
  return cells;
}

void draw_thread_headings(Canvas& canvas, Box row, const View& view) {
  const ThreadsPageView& page = *view.threads_page;
  const ThreadCells cells = take_thread_cells(canvas, row);
  const Mode mode = view.state.query.mode;
  if (cells.count.width > 0) {
    canvas.write_right(cells.count, faint(mode == Mode::Memory     ? "faults"
                                          : view.profile->is_timed ? "time"
                                                                   : "hits"));
    canvas.write_right(cells.tid, faint("tid"));
  }
  canvas.write(cells.share, faint(" share"));
  Phrase sum = figure(count_text(page.rows.size())) + label(page.rows.size() == 1 ? " thread" : " threads");
  if (page.included < page.rows.size()) {
    sum = figure(count_text(page.included)) + label(" of ") + sum +
          spare(1, label(", with ") + figure(percent_text(page.included_total.share_of(page.total))));
  }
  canvas.spread(row,
                faint("  thread") +
                    spare(2, faint(view.state.timeline.range ? ", its CPU in the range, and what it ran most"
                                                             : ", and what it does now")),
                sum);
}

}  // namespace

Phrase ThreadsPage::keys(const View& view) {
  if (!view.state.page_has_focus()) return hint_before(Command::SwitchFocus, "focus");
  // Where there is any room, these words outlast the names of the tabs.
  const int rank = view.state.room.profile_columns < kLeastColumnsForTids ? 2 : 0;
  return hint(Command::ToggleScene) + spare(rank, plain(" in/out")) + label("  ") + hint(Command::Enter) +
         spare(rank, plain(" alone"));
}

void ThreadsPage::draw(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  if (!view.threads_page) return;
  const ThreadsPageView& page = *view.threads_page;
  box.take_top(canvas.gap());
  draw_thread_headings(canvas, take_row(canvas, box), view);
  const std::size_t selected = page.row_of(view.state.threads_page.selected);
  const Scroller::Range shown = scroller_.follow(canvas, box, selected, page.rows.size());
  box.take_right(canvas.cell);
  for (std::size_t i = shown.first; i < shown.end; ++i) {
    const ThreadsPageRow& thread = page.rows[i];
    Box row = take_row(canvas, box, i == selected && view.state.page_has_focus());
    const auto spot = [&](ThreadSpot kind) {
      return Spot{Part::Threads, static_cast<int>(kind), thread.slot.id.value};
    };
    canvas.clickable(row, spot(ThreadSpot::Row));
    const ThreadCells cells = take_thread_cells(canvas, row);
    canvas.clickable(cells.tick, spot(ThreadSpot::Tick));
    draw_tick_box(canvas, cells.tick, thread.is_included);
    if (cells.count.width > 0) {
      const std::string count = view.profile->is_timed ? view.profile->text_of(thread.tally)
                                                       : cell_count_text(thread.tally.samples);
      canvas.write_right(cells.count, {count, thread.is_included ? theme::kText : theme::kFaint});
      canvas.write_right(cells.tid, faint(thread.tid ? std::to_string(thread.tid.value) : kUnknownFigure));
    }
    Box share = cells.share;
    draw_share(canvas, share, thread.tally.share_of(page.total),
               cells.count.width > 0 ? kThreadBarColumns : 2);
    draw_thread_slot(canvas, row, thread.slot, page.name_columns, thread.is_included);
  }
}

}  // namespace rsvp::ui
