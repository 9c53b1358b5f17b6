#include "ui/requests/request_strip.h"

#include "analysis/wording/wording.h"

namespace rsvp::ui {
namespace {

constexpr int kLastSlowKeyColumns = 26;
constexpr int kLeastColumnsForRate = 80;

void draw_titled_graph(Canvas& canvas, Box box, const View& view, const Graph& graph) {
  Phrase names;
  for (const Curve& curve : graph.curves) names += swatch(curve.colour) + label(curve.name + "  ");
  Box title = box.take_top(canvas.rows(box) > 3 ? canvas.row() : 0);
  title.take_left(kGraphLabelColumns * canvas.cell + canvas.gap());
  if (title.height > 0) canvas.write(title, names);
  draw_graph(canvas, box, view, graph);
}

}  // namespace

std::string request_rate_text(const View& view) {
  return view.resources->request_rate ? amount_text(*view.resources->request_rate) + "/s" : kUnknownFigure;
}

Phrase served_figures(const View& view) {
  const PageView& page = *view.page;
  const TransactionKind& kind = page.snapshot->transactions[page.served->kind];
  const TransactionSummary& summary = page.served->summary;
  const Phrase name = optional_part(1, label(shorten_name(kind.name, 32) + "  "));
  const Phrase slow(count_text(summary.outlier_count),
                    summary.outlier_count > 0 ? theme::kHot : theme::kBright);
  if (kind.source == TransactionSource::EventLoop) {
    return heading("STALLS  ") + name + slow + label(" in ") + figure(count_text(summary.count)) +
           label(" turns") + optional_part(2, label(" · longest ") + figure(time_text(summary.longest)));
  }
  return heading("REQUESTS  ") + name + heading(request_rate_text(view)) +
         optional_part(3, label(" · whole run: ")) +
         optional_part(4, label("median ") + figure(time_text(summary.median)) + label(" · ")) +
         optional_part(3, label("p99 ") + figure(time_text(summary.p99))) + label(" · ") + slow +
         label(" slow");
}

void draw_last_slow(Canvas& canvas, const Box& row, const View& view) {
  const PageView::Served& served = *view.page->served;
  if (!served.last_slow) return canvas.write(row, faint("None stands out."));
  const Duration at = served.last_slow->begin - view.page->snapshot->start;
  canvas.spread(
      row,
      label("at " + duration_text(at) + ": ") +
          Phrase(with_short_names(served.cause, canvas.columns(row) - kLastSlowKeyColumns), theme::kHot),
      hint(Command::ShowTransactions) + optional_part(1, plain(" inspect")));
}

Graph latency_graph() {
  const auto seconds_of = [](std::optional<Duration> GraphPoint::* length) {
    return [length](const GraphPoint& point) {
      return point.*length ? std::optional(to_seconds(*(point.*length))) : std::nullopt;
    };
  };
  return {{{"longest", theme::kWrite, false, seconds_of(&GraphPoint::longest_request)},
           {"median", theme::kRunning, true, seconds_of(&GraphPoint::median_request)}},
          GraphUnit::Seconds};
}

Graph request_rate_graph() {
  return {{{"requests", theme::kAccent, true, [](const GraphPoint& point) { return point.request_rate; }}},
          GraphUnit::PerSecond};
}

void draw_request_graphs(Canvas& canvas, Box box, const View& view) {
  if (!view.resources->requests) return;
  if (canvas.columns(box) >= kLeastColumnsForRate)
    draw_titled_graph(canvas, box.take_right(box.width * 2 / 5).inset(canvas.cell), view,
                      request_rate_graph());
  draw_titled_graph(canvas, box.inset(canvas.cell), view, latency_graph());
}

}  // namespace rsvp::ui
