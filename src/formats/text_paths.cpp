#include <algorithm>
#include <span>

#include "analysis/frames/frame_figures.h"
#include "analysis/paths/path_wording.h"
#include "analysis/wording.h"
#include "formats/text_parts.h"
#include "model/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kListedSteps = 6;
constexpr std::size_t kStepsBeforeFailure = 16;
constexpr std::size_t kListedKinds = 12;
constexpr std::size_t kListedShapes = 4;
constexpr std::size_t kListedOutliers = 3;
constexpr std::size_t kListedCalls = 30;

template <class T>
std::span<const T> at_most(std::size_t count, const std::vector<T>& items) {
  return std::span(items).first(std::min(count, items.size()));
}

// With its tid if another thread on the path has the same name.
std::string name_on_path(const Snapshot& snapshot, const Episode& episode, ThreadId thread) {
  std::string name = thread_name(snapshot, thread);
  const bool is_shared = std::ranges::any_of(episode.path, [&](const PathStep& step) {
    return step.thread != thread && thread_name(snapshot, step.thread) == name;
  });
  const auto index = snapshot.index_of(thread);
  if (is_shared && index && snapshot.threads[*index].tid)
    name += fmt::format(" ({})", snapshot.threads[*index].tid.value);
  return name;
}

// A row for each of the longest steps that last `least`, in their order, and one for the rest.
void write_steps(TextPage& page, const Snapshot& snapshot, const Episode& episode, Duration least,
                 std::size_t most, std::size_t indent) {
  std::vector<const PathStep*> steps;
  for (const PathStep& step : episode.path) {
    if (step.length() >= least) steps.push_back(&step);
  }
  std::ranges::sort(steps, {}, [](const PathStep* step) { return std::pair(-step->length(), step); });
  steps.resize(std::min(steps.size(), most));
  std::ranges::sort(steps);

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
    page.line("{:>{}} ms  in {}", milliseconds_text(rest), indent,
              counted(episode.path.size() - steps.size(), "shorter step"));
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

std::string_view tracing_text(const WaitTracing& tracing) {
  if (tracing.source == WaitTracing::Source::Polling) return "from looks at each thread, so times are rough";
  if (tracing.source == WaitTracing::Source::Switches)
    return "from the kernel's switches and the stacks of blocked threads";
  return "from the kernel's switches, with their stacks";
}

}  // namespace

void write_cause(TextPage& page, const Snapshot& snapshot, const Episode& episode, const Cause& cause,
                 const std::string& remark) {
  page.line("  {:>12}  {}{}", fmt::format("at {:.2f} s", to_seconds(episode.begin - snapshot.start)),
            cause.sentence, remark.empty() ? "" : "  [" + remark + "]");
}

void write_path(TextPage& page, const Snapshot& snapshot, const Episode& episode) {
  // The cause has said all there is to say of a single step.
  const Duration least = episode.length() / 25;
  const auto matters = [least](const PathStep& step) { return step.length() >= least; };
  if (std::ranges::count_if(episode.path, matters) > 1)
    write_steps(page, snapshot, episode, least, kListedSteps, 22);
}

void write_failure(TextPage& page, const Snapshot& snapshot) {
  if (!snapshot.failure) return;
  const Failure& failure = *snapshot.failure;
  page.line("\nFailure on thread {}{}", thread_name(snapshot, failure.thread),
            failure.inferred ? "; inferred from the last that was seen of it" : "");
  std::size_t calls = 0;
  for (StackId row = failure.stack; row; row = snapshot[row].parent) {
    const Location& location = snapshot[snapshot[row].location];
    for (auto frame = location.frames.rbegin(); frame != location.frames.rend() && ++calls <= kListedCalls;
         ++frame) {
      std::string place;
      if (frame->file) {
        place = fmt::format("{}:{}", printable(file_name_of(snapshot[frame->file])), frame->line);
      } else if (location.module) {
        place = address_text(snapshot, snapshot[row].location);
      }
      page.line("  {:<40}  {}", keep_end(snapshot[frame->function].name, 100), place);
    }
  }
  if (calls > kListedCalls) page.line("  and its outer callers");
  if (!failure.episode || failure.episode->path.empty()) return;
  page.line("\n  What led to it{}", failure.action.empty() ? "" : ", from the start of " + failure.action);
  write_steps(page, snapshot, *failure.episode, {}, kStepsBeforeFailure, 10);
}

void write_transactions(TextPage& page, const Snapshot& snapshot) {
  for (const TransactionKind& kind : at_most(kListedKinds, snapshot.transactions))
    write_transaction_kind(page, snapshot, kind);
  if (snapshot.transactions.size() > kListedKinds)
    page.line("\nThe JSON report has {}.",
              counted(snapshot.transactions.size() - kListedKinds, "more transaction name"));
}

void write_waits(TextPage& page, const Report& report) {
  if (report.query.mode == Mode::Cpu) return;
  const WaitTotals& totals = report.profile.waits;
  const WaitTracing& tracing = report.snapshot.wait_tracing;
  page.line("\nWaits, {}{}", tracing_text(tracing),
            tracing.knows_wakers ? "" : "; who woke whom is not seen");
  std::vector<std::pair<Duration, std::string_view>> rows{{totals.runnable, "runnable without a CPU"}};
  for (std::size_t i = 0; i < kWaitKindCount; ++i)
    rows.emplace_back(totals.by_kind.at(i), name_of(static_cast<WaitKind>(i)));
  std::ranges::sort(rows, std::greater{});
  for (const auto& [time, name] : rows) {
    if (time >= std::chrono::microseconds(500))
      page.line("  {:>9} {:>7}  {}", duration_text(time),
                percent_text(Tally{0, time}.share_of(report.profile.total)), name);
  }
  if (tracing.thinned)
    page.line("  The target switched so often that some stacks or switches were left out.");
  if (totals.estimated >= std::chrono::milliseconds(1))
    page.line("  {} of this is estimated from similar waits.", duration_text(totals.estimated));
  if (totals.idle_threads > 0)
    page.line("  Left out: {} waiting for work.", counted(totals.idle_threads, "idle thread"));
}

}  // namespace rsvp
