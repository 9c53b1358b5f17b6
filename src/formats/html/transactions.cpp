// Transactions, and the failure that may end one.
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kKinds = 12;
constexpr std::size_t kShapesPerKind = 6;
constexpr std::size_t kOutliersPerKind = 5;
constexpr std::size_t kCallsOfFailure = 100;

std::string shape_step_text(const Snapshot& snapshot, const ShapeStep& step) {
  return step_text(snapshot, {.state = step.state, .stack = step.stack, .kind = step.kind});
}

Markup shape_row(const Snapshot& snapshot, const PathShape& shape) {
  Tally whole;
  for (const ShapeStep& step : shape.steps) whole += {0, step.mean};
  Markup steps;
  for (const ShapeStep& step : shape.steps) {
    steps.add("<tr><td class='number'>{}<td>{}<td class='thread'>{}<td class='rest'>{}\n",
              length_text(step.mean), bar(Tally{0, step.mean}.share_of(whole), name_of(step.state)),
              step.thread, shape_step_text(snapshot, step));
  }
  return Markup(
      "<details class='shape'><summary>{}<span>median {}</span><span>{}</span></summary>\n"
      "<div class='inside'><table><tr><th "
      "class='number'>mean<th><th>thread<th>step\n{}</table></div></details>\n",
      share_with_bar(shape.share, "cool"), length_text(shape.median), shape_text(shape), steps);
}

Markup transaction_card(const Snapshot& snapshot, const TransactionKind& kind) {
  const TransactionSummary summary = summarize(kind);
  Markup card("<header><h3>{}</h3><p>{} ended, {} unfinished</p></header>\n", kind.name,
              count_text(summary.count), count_text(kind.unfinished));
  if (summary.count == 0) return card;
  card.add("<dl class='tiles'>{}{}{}{}</dl>\n", tile("Median", length_text(summary.median), ""),
           tile("p95", length_text(summary.p95), ""), tile("p99", length_text(summary.p99), ""),
           tile("Longest", length_text(summary.longest), ""));
  if (const auto& varying = summary.most_varying) {
    card.add("<p><b>{:.0f}% of the variance</b> is from {}, {}</p>\n", varying->share * 100,
             varying->step.thread, shape_step_text(snapshot, varying->step));
  }

  card.add("<h4>Paths{}</h4>\n", summary.traced < summary.count
                                     ? fmt::format(", of the {} that were traced", count_text(summary.traced))
                                     : "");
  for (const PathShape& shape : at_most(kShapesPerKind, summary.shapes)) card += shape_row(snapshot, shape);
  card += left_out(summary.shapes.size(), kShapesPerKind, "rarer path");
  if (summary.outliers.empty()) return card;

  const auto listed = at_most(kOutliersPerKind, summary.outliers);
  std::string heading =
      summary.outlier_count > 0 ? counted(summary.outlier_count, "outlier") : "No outliers; the slowest";
  if (summary.outlier_count > listed.size()) heading += fmt::format("; the {} slowest", listed.size());
  card.add("<h4>{}</h4>\n", heading);
  for (const auto& episode : listed)
    card += episode_row(snapshot, *episode, explain(snapshot, *episode, summary.median, *kind.ordinary),
                        episode == listed.front());
  return card;
}

}  // namespace

Section transactions_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  Markup body;
  for (const TransactionKind& kind : at_most(kKinds, snapshot.transactions))
    body.add("<article>{}</article>\n", transaction_card(snapshot, kind));
  body += left_out(snapshot.transactions.size(), kKinds, "transaction name");
  return {"transactions", "Transactions", "with the critical paths that they took", body};
}

Section failure_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  if (!snapshot.failure) return {};
  const Failure& failure = *snapshot.failure;
  Markup body("<article><header><h3>Its stack</h3><p>the innermost call first</p></header>{}</article>\n",
              stack_list(snapshot, failure.stack, kCallsOfFailure));
  if (failure.episode && !failure.episode->path.empty()) {
    body.add("<article><header><h3>What led to it</h3><p>{}</p></header>\n{}</article>\n",
             failure.action.empty() ? "" : "from the start of " + failure.action,
             path_view(snapshot, *failure.episode, {}));
  }
  return {"failure", "Failure",
          fmt::format("on thread {}{}", thread_name(snapshot, failure.thread),
                      failure.inferred ? "; inferred from the last that was seen of it" : ""),
          body};
}

}  // namespace rsvp::html
