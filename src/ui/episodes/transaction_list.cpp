#include "analysis/profile/selection.h"
#include "analysis/transactions/transaction_causes.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "ui/episodes/lists.h"
#include "ui/episodes/navigation.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastKindNameColumns = 16;
constexpr std::size_t kListedCauses = 3;
constexpr int kLeastRowsForShapes = 4;

// The summary has them all, so p95 can go where space is short.
void draw_kind_cells(Canvas& canvas, Box row, const Phrase& name, std::vector<Phrase> figures) {
  if (canvas.columns(row) < kLeastKindNameColumns + 4 * kCellColumns) figures.erase(figures.begin() + 2);
  Box cells = row.take_right(static_cast<int>(figures.size()) * kCellColumns * canvas.cell);
  const Span& span = name.spans.front();
  canvas.write(row, {shorten_name(span.text, canvas.columns(row)), span.colour, span.bold});
  draw_cells(canvas, cells, figures);
}

Phrase length_figure(const TransactionSummary& summary, Duration length) {
  return figure(summary.count > 0 ? time_text(length) : kUnknownFigure);
}

void draw_transaction_row(Canvas& canvas, const Box& row, const EpisodeRow& entry, bool has_outliers,
                          bool picked) {
  const char* slow_word = has_outliers ? "outlier" : "slowest";
  const Phrase start = label(padded(duration_text(entry.at), 8)) +
                       Phrase(padded(time_text(entry.length), kTimeColumns + 2),
                              entry.is_slow && has_outliers ? theme::kHot : theme::kText) +
                       label("  ");
  // Most ordinary calls are too short to be sampled, and need no cause.
  const std::string cause = entry.is_slow || entry.has_known_cause ? entry.cause : "";
  canvas.spread(row,
                start + Phrase(shorten_name(cause, canvas.columns(row) - start.columns()),
                               picked ? theme::kBright : theme::kLabel, picked),
                optional_part(1, faint(entry.is_slow ? slow_word : "")));
}

void draw_open_row(Canvas& canvas, const Box& row, const EpisodeRow& entry, const Snapshot& snapshot,
                   bool picked) {
  const Colour colour = entry.is_slow ? theme::kHot : theme::kText;
  const std::string age = (entry.began_earlier ? ">" : "") + duration_text(entry.length);
  const Phrase start = Phrase("open", colour, true) + Phrase(padded(age, kTimeColumns + 1) + "  ", colour);
  const int space = canvas.columns(row) - start.columns();
  Phrase what(shorten_name(snapshot.transactions[*entry.kind].name, space), theme::kBright, picked);
  if (const Episode* episode = find_episode(snapshot, entry.episode))
    what += optional_part(1, label(" on " + thread_name(snapshot, episode->thread)));
  if (entry.has_known_cause) what += optional_part(2, label(": " + shorten_name(entry.cause, space / 2)));
  canvas.write(row, start + what);
}

std::vector<Phrase> summary_items(const TransactionKind& kind, const TransactionSummary& summary) {
  std::vector<Phrase> items{
      label("median ") + length_figure(summary, summary.median),
      label("p95 ") + length_figure(summary, summary.p95),
      label("p99 ") + length_figure(summary, summary.p99),
      label("longest ") + length_figure(summary, summary.longest),
      {counted(summary.outlier_count, "outlier"), summary.outlier_count > 0 ? theme::kHot : theme::kLabel}};
  if (kind.open_count > 0) items.emplace_back(count_text(kind.open_count) + " still open", theme::kHot);
  if (const std::string text = unfinished_text(kind); !text.empty())
    items.emplace_back(text, theme::kWarning);
  if (const std::string text = untimed_text(kind); !text.empty()) items.emplace_back(text, theme::kWarning);
  if (summary.traced < summary.count)
    items.emplace_back("paths from a random " + count_text(summary.traced), theme::kWarning);
  return items;
}

void draw_shapes(Canvas& canvas, Box box, std::span<const PathShape> shapes) {
  constexpr int kBarColumns = 4;
  if (shapes.empty()) return;
  canvas.write(take_row(canvas, box),
               faint(padded("share", 6) + padded("median", kBarColumns + 2 + kTimeColumns) + "  path"));
  for (const PathShape& shape : shapes) {
    if (canvas.rows(box) == 0) return;
    Box row = take_row(canvas, box);
    draw_share(canvas, row, shape.share, kBarColumns);
    canvas.write_right(row.take_left(kTimeColumns * canvas.cell), figure(time_text(shape.median)));
    row.take_left(2 * canvas.cell);
    const std::vector<std::string> lines =
        wrap(shape_text(shape), canvas.columns(row), std::min(3, canvas.rows(box) + 1));
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (i > 0) row.y = take_row(canvas, box).y;
      canvas.write(row, plain(lines[i]));
    }
  }
}

}  // namespace

void draw_transaction_list(Canvas& canvas, Box box, const View& view, Scroller& scroller) {
  const PageView& page = *view.page;
  if (page.rows.empty()) {
    draw_paragraph(canvas, box,
                   "No transaction has been seen. Press a key in the target, name a function with "
                   "--transaction, or mark them with rsvp.h.",
                   theme::kLabel);
    return draw_paragraph(canvas, box,
                          view.sampling.system == System::MacOs
                              ? "Requests and stalls of event loops are unavailable on macOS."
                              : "The stalls of an event loop come here too, and as root a server's requests.",
                          theme::kLabel);
  }
  draw_kind_cells(canvas, take_row(canvas, box), faint("name"),
                  {faint("count"), faint("median"), faint("p95"), faint("p99")});
  const std::optional<std::size_t> picked = page.picked_row(view.state);
  const Scroller::Range range = scroller.follow(canvas, box, picked.value_or(0), page.rows.size());
  for (std::size_t i = range.first; i < range.end; ++i) {
    const EpisodeRow& entry = page.rows[i];
    const Box row = take_row(canvas, box, i == picked, episode_spot(entry.episode, entry.kind));
    const TransactionSummary& summary = page.summaries[*entry.kind];
    if (entry.is_open) {
      draw_open_row(canvas, row, entry, *page.snapshot, i == picked);
      continue;
    }
    if (entry.episode) {
      draw_transaction_row(canvas, row, entry, summary.outlier_count > 0, i == picked);
      continue;
    }
    draw_kind_cells(canvas, row, heading(page.snapshot->transactions[*entry.kind].name),
                    {figure(cell_count_text(summary.count)), length_figure(summary, summary.median),
                     length_figure(summary, summary.p95), length_figure(summary, summary.p99)});
  }
}

void draw_transaction_summary(Canvas& canvas, Box box, const View& view) {
  const PageView& page = *view.page;
  if (view.state.kind >= page.summaries.size()) return;
  const TransactionKind& kind = page.snapshot->transactions[view.state.kind];
  const TransactionSummary& summary = page.summaries[view.state.kind];
  canvas.spread(take_row(canvas, box),
                {shorten_name(kind.name, canvas.columns(box) - 22), theme::kAccent, true},
                figure(count_text(summary.count)) + label(" finished"));
  for (const Phrase& line : flow(summary_items(kind, summary), canvas.columns(box) - 2))
    canvas.write(take_row(canvas, box), line);
  if (summary.most_varying)
    draw_paragraph(
        canvas, box,
        with_short_names(varying_text(*page.snapshot, *summary.most_varying), canvas.columns(box) - 2),
        theme::kWarm);
  for (std::size_t i = 0; summary.outlier_count > 0 && i < page.outlier_groups.size(); ++i) {
    if (i == kListedCauses || canvas.rows(box) <= kLeastRowsForShapes) break;
    canvas.write(take_row(canvas, box),
                 plain(with_short_names(cost_text(page.outlier_groups[i]), canvas.columns(box) - 2)));
  }
  for (std::size_t i = 0;
       i < std::min(kListedCauses, page.handlers.size()) && canvas.rows(box) > kLeastRowsForShapes; ++i) {
    canvas.write(take_row(canvas, box),
                 label("handler ") + plain(with_short_names(handler_text(*page.snapshot, page.handlers[i]),
                                                            canvas.columns(box) - 10)));
  }
  draw_rule(canvas, box);
  draw_shapes(canvas, box, summary.shapes);
}

}  // namespace rsvp::ui
