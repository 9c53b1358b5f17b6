#include "formats/report_wording.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kMergedNameWidth = 100;

std::string_view wait_source_text(const WaitTracing& tracing) {
  if (tracing.source == WaitTracing::Source::Polling) return "from looks at each thread, so times are rough";
  if (tracing.source == WaitTracing::Source::Switches)
    return "from the kernel's switches and the stacks of blocked threads";
  return "from the kernel's switches, with their stacks";
}

}  // namespace

std::string stretch_text(const Report& report) {
  const Query& query = report.query;
  const Snapshot& snapshot = report.snapshot;
  if (!query.newest && !query.after) return "in " + duration_text(snapshot.now - snapshot.start);
  return "in the last " + duration_text(snapshot.now - report.profile.oldest.value_or(snapshot.now));
}

std::vector<std::string> query_notes(const Report& report) {
  const Query& query = report.query;
  std::vector<std::string> notes;
  if (!query.measure().note.empty())
    notes.push_back(fmt::format("Mode: {}. {}", query.measure().title, query.measure().note));
  if (query.measure().has_waits)
    notes.push_back(fmt::format("Mode: {}. A sample stands for {} by one thread.", query.measure().name,
                                unit_text(report)));
  if (query.with_kernel_frames) notes.emplace_back("With the kernel's frames, where samples have them.");
  if (query.merges_libraries)
    notes.emplace_back("All code outside the executable is merged into its callers.");
  if (query.only_thread) {
    notes.push_back("Only thread: " + thread_name(report.snapshot, query.only_thread));
  } else {
    for (const std::string& thread : query.threads) notes.push_back("Only thread: " + printable(thread));
    for (const ThreadId thread : query.excluded_threads)
      notes.push_back("Without thread: " + thread_name(report.snapshot, thread));
  }
  std::set<std::string> merged;
  for (std::size_t i = 0; i < report.profile.merged.size(); ++i) {
    if (report.profile.merged[i])
      merged.insert(keep_end(report.snapshot[FunctionId::at(i)].name, kMergedNameWidth));
  }
  for (const std::string& function : merged) notes.push_back("Merged into its callers: " + function);
  return notes;
}

std::string fps_text(std::optional<double> fps) {
  return fps ? fmt::format("{:.{}f}", *fps, *fps < 999.95 ? 1 : 0) : "-";
}

std::string_view expectation_text(Expectation expectation) {
  if (expectation == Expectation::Marker) return "as its markers say";
  if (expectation == Expectation::Target) return "from --target-fps";
  return expectation == Expectation::Pace ? "from its recent pace" : "assumed, for lack of a steady pace";
}

std::string drops_text(double drops, std::string_view size, std::optional<Duration> between) {
  if (!between) return fmt::format("no {} drops", size);
  return fmt::format("{:.10g} {} drop{}, one every {}", std::round(drops * 100) / 100, size,
                     drops == 1 ? "" : "s", duration_text(*between));
}

std::string loss_text(const FrameFigures& figures) {
  if (figures.gaps == 0) return "";
  if (figures.lost == 0) return fmt::format("; more may be lost, in {}", counted(figures.gaps, "gap"));
  return fmt::format("; at least {} more lost, in {}", count_text(figures.lost),
                     counted(figures.gaps, "gap"));
}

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

std::vector<const PathStep*> longest_steps(const Episode& episode, Duration least, std::size_t most) {
  std::vector<const PathStep*> steps;
  for (const PathStep& step : episode.path) {
    if (step.length() >= least) steps.push_back(&step);
  }
  std::ranges::sort(steps, {}, [](const PathStep* step) { return std::pair(-step->length(), step); });
  steps.resize(std::min(steps.size(), most));
  std::ranges::sort(steps);
  return steps;
}

std::vector<PlacedCall> placed_calls(const Snapshot& snapshot, StackId stack, std::size_t most) {
  std::vector<PlacedCall> calls;
  for (StackId row = stack; row; row = snapshot[row].parent) {
    const Location& location = snapshot[snapshot[row].location];
    for (auto frame = location.frames.rbegin(); frame != location.frames.rend(); ++frame) {
      if (calls.size() == most) return calls;
      std::string place;
      if (frame->file) {
        place = fmt::format("{}:{}", printable(file_name_of(snapshot[frame->file])), frame->line);
      } else if (location.module) {
        place = address_text(snapshot, snapshot[row].location);
      }
      calls.push_back({frame->function, std::move(place)});
    }
  }
  return calls;
}

std::string tracing_text(const WaitTracing& tracing) {
  return fmt::format("{}{}", wait_source_text(tracing),
                     tracing.knows_wakers ? "" : "; who woke whom is not seen");
}

std::vector<std::pair<Duration, std::string_view>> wait_rows(const WaitTotals& totals) {
  std::vector<std::pair<Duration, std::string_view>> rows{{totals.runnable, "runnable without a CPU"}};
  for (std::size_t i = 0; i < kWaitKindCount; ++i)
    rows.emplace_back(totals.by_kind.at(i), name_of(static_cast<WaitKind>(i)));
  std::erase_if(rows, [](const auto& row) { return row.first < std::chrono::microseconds(500); });
  std::ranges::sort(rows, std::greater{});
  return rows;
}

std::vector<std::string> wait_notes(const Report& report) {
  const WaitTotals& totals = report.profile.waits;
  std::vector<std::string> notes;
  if (report.snapshot.waits.tracing.thinned)
    notes.emplace_back("The target switched so often that some stacks or switches were left out.");
  if (totals.estimated >= std::chrono::milliseconds(1))
    notes.push_back(duration_text(totals.estimated) + " of this is estimated from similar waits.");
  if (totals.idle_threads > 0)
    notes.push_back(
        fmt::format("Left out: {} waiting for work.", counted(totals.idle_threads, "idle thread")));
  return notes;
}

std::string points_text(const Change& change) {
  return (change.is_noise ? "~" : "") + difference_text(change);
}

OrderedChanges changes_first(const Comparison& comparison) {
  std::vector<FunctionChange> rows = comparison.functions;
  const auto noise = std::ranges::stable_partition(
      rows, [](const FunctionChange& row) { return !row.self.is_noise || !row.total.is_noise; });
  const std::size_t changed = rows.size() - noise.size();
  return {std::move(rows), changed};
}

}  // namespace rsvp
