#include <algorithm>
#include <span>

#include "analysis/frames/frame_figures.h"
#include "analysis/paths/path_steps.h"
#include "analysis/requests/handlers.h"
#include "analysis/transactions/transaction_causes.h"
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
constexpr std::size_t kListedCauses = 4;
constexpr std::size_t kListedOpen = 5;
constexpr std::size_t kListedHandlers = 6;

// A row for each of `steps`, and one for the rest of the path if it lasts `least`.
void write_steps(TextPage& page, const Snapshot& snapshot, const Episode& episode,
                 const std::vector<const PathStep*>& steps, Duration least, std::size_t indent) {
  std::size_t width = 0;
  for (const PathStep* step : steps)
    width = std::max(width, text_length(thread_name(snapshot, step->thread, episode.thread)));
  Duration rest = episode.length();
  for (const PathStep* step : steps) {
    rest -= step->length();
    const std::string line = line_text(snapshot, line_of(snapshot, *step));
    page.line("{:>{}} ms  {:<{}}  {}{}{}", milliseconds_text(step->length()), indent,
              thread_name(snapshot, step->thread, episode.thread), width, step_text(snapshot, *step),
              line.empty() ? "" : ", at " + line, step->link_is_inferred ? " (link inferred)" : "");
  }
  if (rest >= least && steps.size() < episode.path.size())
    page.line(
        "{:>{}} ms  in {}", milliseconds_text(rest), indent,
        counted(episode.path.size() - steps.size(), least > Duration{} ? "shorter step" : "other step"));
}

// Each cause comes with its slowest outlier.
void write_outliers(TextPage& page, const Snapshot& snapshot, const TransactionKind& kind,
                    const TransactionSummary& summary) {
  const std::vector<OutlierGroup> groups = outlier_groups(snapshot, kind, summary);
  if (groups.empty()) return;
  page.line("\n  {}", outliers_text(summary));
  for (const OutlierGroup& group : at_most(kListedCauses, groups)) {
    if (summary.outliers.size() > 1)
      page.line("  {}{}", cost_text(group), group.members.size() > 1 ? "; the slowest:" : ":");
    const auto& [episode, cause] = group.members.front();
    write_cause(page, snapshot, *episode, cause);
    if (&group == &groups.front()) write_path(page, snapshot, *episode, kind.is_automatic());
  }
  if (groups.size() > kListedCauses)
    page.line("  and {}", counted(groups.size() - kListedCauses, "smaller cause"));
}

void write_handlers(TextPage& page, const Snapshot& snapshot, const TransactionKind& kind,
                    std::uint64_t all) {
  const std::vector<Handler> handlers = handlers_of(snapshot, kind);
  std::string_view label = "Handlers";
  for (const Handler& handler : at_most(kListedHandlers, handlers)) {
    page.line("  {:<8}  {}", std::exchange(label, ""), handler_text(snapshot, handler));
    all -= std::min(all, handler.lengths.count());
  }
  if (!handlers.empty() && all > 0)
    page.line("            The other {} were {}.", count_text(all),
              handlers.size() > kListedHandlers ? "in other functions, or too brief to show theirs"
                                                : "too brief to show theirs");
}

void write_transaction_kind(TextPage& page, const Snapshot& snapshot, const TransactionKind& kind) {
  const TransactionSummary summary = summarize(kind);
  if (kind.source == TransactionSource::Startup && !kind.kept.empty()) {
    page.line("\nStart-up, from the launch to the first frame that rsvp saw");
    write_cause(page, snapshot, *kind.kept.front(), explain(snapshot, kind, *kind.kept.front()));
    return write_path(page, snapshot, *kind.kept.front());
  }
  page.line("\n{}: {}", title_of(kind), counts_text(kind, summary));
  if (summary.count == 0) return;
  page.line("  Lengths   median {} ms, p95 {} ms, p99 {} ms, longest {} ms",
            milliseconds_text(summary.median), milliseconds_text(summary.p95), milliseconds_text(summary.p99),
            milliseconds_text(summary.longest));
  if (summary.most_varying) page.line("  Spread    {}", varying_text(snapshot, *summary.most_varying));
  write_handlers(page, snapshot, kind, summary.count);
  std::string_view label = "Paths";
  for (const PathShape& shape : at_most(kListedShapes, summary.shapes)) {
    page.line("  {:<8}  {:>6}  median {} ms: {}", std::exchange(label, ""), percent_text(shape.share),
              milliseconds_text(shape.median), shape_text(shape));
  }
  if (summary.traced < summary.count && !summary.shapes.empty())
    page.line("            These shares come from a random {} of them.", count_text(summary.traced));
  write_outliers(page, snapshot, kind, summary);
}

}  // namespace

void write_stack(TextPage& page, const Snapshot& snapshot, StackId stack, std::string_view indent,
                 std::size_t most) {
  const std::vector<PlacedCall> calls = placed_calls(snapshot, stack, most + 1);
  for (const PlacedCall& call : at_most(most, calls))
    page.line("{}{:<40}  {}", indent, keep_end(snapshot[call.function].name, 100), call.place);
  if (calls.size() > most) page.line("{}and its outer callers", indent);
}

void write_cause(TextPage& page, const Snapshot& snapshot, const Episode& episode, const Cause& cause,
                 const std::string& remark) {
  page.line("  {:>12}  {}{}", "at " + seconds_into_run(snapshot, episode.begin), cause.sentence,
            remark.empty() ? "" : "  [" + remark + "]");
}

void write_path(TextPage& page, const Snapshot& snapshot, const Episode& episode, bool even_one_step) {
  const Duration least = episode.length() / 25;
  const std::vector<const PathStep*> steps = longest_steps(episode, least, kListedSteps);
  // The cause has said all there is to say of a single step, except for its line.
  if (steps.size() > 1 || (even_one_step && !steps.empty() && line_of(snapshot, *steps.front()).file))
    write_steps(page, snapshot, episode, steps, least, 22);
}

void write_failure(TextPage& page, const Snapshot& snapshot) {
  if (!snapshot.failure) return;
  const Failure& failure = *snapshot.failure;
  page.line("\nFailure on thread {}{}", thread_and_process_name(snapshot, failure.thread),
            failure.inferred ? "; inferred from the last that was seen of it" : "");
  write_stack(page, snapshot, failure.stack, "  ");
  if (!failure.episode || failure.episode->path.empty()) return;
  page.line("\n  What led to it{}", failure.action.empty() ? "" : ", from the start of " + failure.action);
  const Episode& episode = *failure.episode;
  const std::vector<std::size_t> notable = notable_steps(episode, true);
  std::vector<const PathStep*> steps;
  for (const std::size_t i : std::span(notable).last(std::min(notable.size(), kStepsBeforeFailure)))
    steps.push_back(&episode.path[i]);
  write_steps(page, snapshot, episode, steps, {}, 10);
}

void write_open_transactions(TextPage& page, const Snapshot& snapshot) {
  const std::vector<OpenEntry> entries = open_transactions(snapshot);
  if (entries.empty()) return;
  page.line("\nStill open");
  StackId stack_above;
  for (const OpenEntry& entry : at_most(kListedOpen, entries)) {
    const TransactionKind& kind = snapshot.transactions[entry.kind];
    const OpenTransaction& open = *entry.open;
    page.line(
        "  {}{}", open_text(snapshot, kind, open),
        kind.statistics ? fmt::format("; it usually takes {} ms", milliseconds_text(median_of(kind))) : "");
    page.line("    Cause: {}", explain(snapshot, kind, open).sentence);
    if (!open.stack) continue;
    if (std::exchange(stack_above, open.stack) == open.stack) {
      page.line("    It has the same stack.");
    } else {
      write_stack(page, snapshot, open.stack, "      ");
    }
  }
  std::uint64_t all = 0;
  for (const TransactionKind& kind : snapshot.transactions) all += kind.open_count;
  if (all > kListedOpen) page.line("  and {} more", count_text(all - kListedOpen));
}

void write_transactions(TextPage& page, const Snapshot& snapshot) {
  const std::vector<const TransactionKind*> kinds = kinds_in_order(snapshot);
  for (const TransactionKind* kind : at_most(kListedKinds, kinds))
    write_transaction_kind(page, snapshot, *kind);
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
