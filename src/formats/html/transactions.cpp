// Transactions, and the failure that may end one.
#include "analysis/transactions/transaction_causes.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "formats/html/parts.h"
#include "formats/report_wording.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kKinds = 12;
constexpr std::size_t kShapesPerKind = 6;
constexpr std::size_t kHandlersPerKind = 8;
constexpr std::size_t kCausesPerKind = 5;
constexpr std::size_t kOutliersPerCause = 3;
constexpr std::size_t kOpenTransactions = 8;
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
  Markup card("<header><h3>{}</h3><p>{}</p></header>\n", kind.is_automatic() ? title_of(kind) : kind.name,
              counts_text(kind, summary));
  if (summary.count == 0) return card;
  card.add("<dl class='tiles'>{}{}{}{}</dl>\n", tile("Median", length_text(summary.median), ""),
           tile("p95", length_text(summary.p95), ""), tile("p99", length_text(summary.p99), ""),
           tile("Longest", length_text(summary.longest), ""));
  if (kind.source == TransactionSource::Socket) card.add("<p>{}</p>\n", kHowRequestsAreCounted);
  if (summary.most_varying) card.add("<p>{}</p>\n", varying_text(snapshot, *summary.most_varying));

  const std::vector<Handler> handlers = handlers_of(snapshot, kind);
  if (!handlers.empty())
    card.add("<h4>Handlers, of the requests that were long enough to show theirs</h4>\n");
  for (const Handler& handler : at_most(kHandlersPerKind, handlers))
    card.add("<p>{}</p>\n", handler_text(snapshot, handler));
  card += left_out(handlers.size(), kHandlersPerKind, "smaller handler");

  card.add("<h4>Paths{}</h4>\n", summary.traced < summary.count
                                     ? fmt::format(", from a random {} of them", count_text(summary.traced))
                                     : "");
  for (const PathShape& shape : at_most(kShapesPerKind, summary.shapes)) card += shape_row(snapshot, shape);
  card += left_out(summary.shapes.size(), kShapesPerKind, "rarer path");
  if (summary.outliers.empty()) return card;

  card.add("<h4>{}</h4>\n", outliers_text(summary));
  const std::vector<OutlierGroup> groups = outlier_groups(snapshot, kind, summary);
  bool is_first = true;
  for (const OutlierGroup& group : at_most(kCausesPerKind, groups)) {
    if (summary.outliers.size() > 1) card.add("<p><b>{}</b></p>\n", cost_text(group));
    for (const auto& [episode, cause] : at_most(kOutliersPerCause, group.members))
      card += episode_row(snapshot, *episode, cause, std::exchange(is_first, false));
  }
  card += left_out(groups.size(), kCausesPerKind, "smaller cause");
  return card;
}

}  // namespace

Section open_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const std::vector<OpenEntry> entries = open_transactions(snapshot);
  Markup body;
  for (const OpenEntry& entry : at_most(kOpenTransactions, entries)) {
    const TransactionKind& kind = snapshot.transactions[entry.kind];
    const OpenTransaction& open = *entry.open;
    Markup details;
    if (open.stack) details += stack_list(snapshot, open.stack, kCallsOfFailure);
    if (open.episode->path.size() > 1)
      details += path_view(snapshot, *open.episode, open.episode->length() / 200);
    body.add("<article><header><h3>{}</h3><p>{}</p></header>\n<p><b>Cause:</b> {}</p>\n{}</article>\n",
             open_text(snapshot, kind, open),
             kind.statistics ? "usually " + length_text(median_of(kind)) : "",
             explain(snapshot, kind, open).sentence, details);
  }
  std::size_t all = 0;
  for (const TransactionKind& kind : snapshot.transactions) all += kind.open_count;
  body += left_out(all, kOpenTransactions, "open transaction");
  return {"open", "Still open", "transactions that had not ended, each with its innermost call first", body};
}

Section transactions_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  Markup body;
  const std::vector<const TransactionKind*> kinds = kinds_in_order(snapshot);
  for (const TransactionKind* kind : at_most(kKinds, kinds))
    body.add("<article>{}</article>\n", transaction_card(snapshot, *kind));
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
          fmt::format("on thread {}{}", thread_and_process_name(snapshot, failure.thread),
                      failure.inferred ? "; inferred from the last that was seen of it" : ""),
          body};
}

}  // namespace rsvp::html
