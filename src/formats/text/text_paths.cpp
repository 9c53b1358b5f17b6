#include <algorithm>
#include <span>

#include "analysis/frames/frame_figures.h"
#include "analysis/paths/path_steps.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/text/text_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kListedSteps = 6;
constexpr std::size_t kStepsBeforeFailure = 16;
constexpr std::size_t kListedKinds = 12;
constexpr std::size_t kListedShapes = 4;
constexpr std::size_t kListedOutliers = 3;
constexpr std::size_t kListedCalls = 30;

// A row for each of `steps`, and one for the rest of the path if it lasts `least`.
void write_steps(TextPage& page, const Snapshot& snapshot, const Episode& episode,
                 const std::vector<const PathStep*>& steps, Duration least, std::size_t indent) {
  std::size_t width = 0;
  for (const PathStep* step : steps)
    width = std::max(width, text_length(name_on_path(snapshot, episode, step->thread)));
  Duration rest = episode.length();
  for (const PathStep* step : steps) {
    rest -= step->length();
    page.line("{:>{}} ms  {:<{}}  {}{}", milliseconds_text(step->length()), indent,
              name_on_path(snapshot, episode, step->thread), width, step_text(snapshot, *step),
              step->link_is_inferred ? " (link inferred)" : "");
  }
  if (rest >= least && steps.size() < episode.path.size())
    page.line(
        "{:>{}} ms  in {}", milliseconds_text(rest), indent,
        counted(episode.path.size() - steps.size(), least > Duration{} ? "shorter step" : "other step"));
}

void write_transaction_kind(TextPage& page, const Snapshot& snapshot, const TransactionKind& kind) {
  const TransactionSummary summary = summarize(kind);
  page.line("\nTransaction {}: {}{}", kind.name, count_text(summary.count),
            kind.unfinished > 0 ? fmt::format(", and {} unfinished", count_text(kind.unfinished)) : "");
  if (summary.count == 0) return;
  page.line("  Lengths   median {} ms, p95 {}, p99 {}, longest {}", milliseconds_text(summary.median),
            milliseconds_text(summary.p95), milliseconds_text(summary.p99),
            milliseconds_text(summary.longest));
  if (const auto& varying = summary.most_varying) {
    const ShapeStep& step = varying->step;
    page.line("  Variance  {:.0f}% from {}, {}", varying->share * 100, step.thread,
              step_text(snapshot, {.state = step.state, .stack = step.stack, .kind = step.kind}));
  }
  std::string_view label = "Paths";
  for (const PathShape& shape : at_most(kListedShapes, summary.shapes)) {
    page.line("  {:<8}  {:>6}  median {} ms: {}", std::exchange(label, ""), percent_text(shape.share),
              milliseconds_text(shape.median), shape_text(shape));
  }
  if (summary.traced < summary.count)
    page.line("            of the {} that were traced", count_text(summary.traced));
  if (summary.outliers.empty()) return;

  page.line("\n  {}", summary.outlier_count > 0 ? counted(summary.outlier_count, "outlier")
                                                : "No outliers; the slowest");
  for (const auto& episode : at_most(kListedOutliers, summary.outliers)) {
    write_cause(page, snapshot, *episode, explain(snapshot, *episode, summary.median, *kind.ordinary));
    if (episode == summary.outliers.front()) write_path(page, snapshot, *episode);
  }
}

}  // namespace

void write_cause(TextPage& page, const Snapshot& snapshot, const Episode& episode, const Cause& cause,
                 const std::string& remark) {
  page.line("  {:>12}  {}{}", "at " + seconds_into_run(snapshot, episode.begin), cause.sentence,
            remark.empty() ? "" : "  [" + remark + "]");
}

void write_path(TextPage& page, const Snapshot& snapshot, const Episode& episode) {
  const Duration least = episode.length() / 25;
  const std::vector<const PathStep*> steps = longest_steps(episode, least, kListedSteps);
  // The cause has said all there is to say of a single step.
  if (steps.size() > 1) write_steps(page, snapshot, episode, steps, least, 22);
}

void write_failure(TextPage& page, const Snapshot& snapshot) {
  if (!snapshot.failure) return;
  const Failure& failure = *snapshot.failure;
  page.line("\nFailure on thread {}{}", thread_name(snapshot, failure.thread),
            failure.inferred ? "; inferred from the last that was seen of it" : "");
  const std::vector<PlacedCall> calls = placed_calls(snapshot, failure.stack, kListedCalls + 1);
  for (const PlacedCall& call : at_most(kListedCalls, calls))
    page.line("  {:<40}  {}", keep_end(snapshot[call.function].name, 100), call.place);
  if (calls.size() > kListedCalls) page.line("  and its outer callers");
  if (!failure.episode || failure.episode->path.empty()) return;
  page.line("\n  What led to it{}", failure.action.empty() ? "" : ", from the start of " + failure.action);
  const Episode& episode = *failure.episode;
  const std::vector<std::size_t> notable = notable_steps(episode, true);
  std::vector<const PathStep*> steps;
  for (const std::size_t i : std::span(notable).last(std::min(notable.size(), kStepsBeforeFailure)))
    steps.push_back(&episode.path[i]);
  write_steps(page, snapshot, episode, steps, {}, 10);
}

void write_transactions(TextPage& page, const Snapshot& snapshot) {
  for (const TransactionKind& kind : at_most(kListedKinds, snapshot.transactions))
    write_transaction_kind(page, snapshot, kind);
  if (snapshot.transactions.size() > kListedKinds)
    page.line("\nThe JSON report has {}.",
              counted(snapshot.transactions.size() - kListedKinds, "more transaction name"));
}

void write_waits(TextPage& page, const Report& report) {
  if (!report.query.measure().has_waits) return;
  page.line("\nWaits, {}", tracing_text(report.snapshot.waits.tracing));
  for (const auto& [time, name] : wait_rows(report.profile.waits)) {
    page.line("  {:>9} {:>7}  {}", duration_text(time),
              percent_text(Tally{0, time}.share_of(report.profile.total)), name);
  }
  for (const std::string& note : wait_notes(report)) page.line("  {}", note);
}

}  // namespace rsvp
