#include "formats/report_wording.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "analysis/frames/pace.h"
#include "analysis/wording/heap_wording.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kMergedNameWidth = 100;

std::string_view wait_source_text(const WaitTracing& tracing) {
  if (tracing.source == WaitTracing::Source::Polling)
    return "estimated by polling the threads, so the times are rough";
  if (tracing.source == WaitTracing::Source::Switches)
    return "traced at each context switch, with stacks from threads that were found blocked";
  return "traced at each context switch, with stacks";
}

}  // namespace

std::string origin_text(const Snapshot& snapshot) {
  const Origin& origin = *snapshot.origin;
  return fmt::format("Recorded from {} on {} ({}, {}).", date_text(origin.date()), origin.host, origin.kernel,
                     counted(snapshot.root().target.cores, "CPU"));
}

std::string seconds_into_run(const Snapshot& snapshot, Timestamp time) {
  return fmt::format("{:.2f} s", to_seconds(std::max(Duration{}, time - snapshot.start)));
}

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
  if (query.measure().is_of_blocks && report.snapshot.heap.watch.is_on())
    notes.push_back(fmt::format(
        "Mode: {}. Allocations were sampled {}. Standard library code is merged into its callers.",
        query.measure().name, heap_method_text(report.snapshot.heap.watch)));
  if (query.with_kernel_frames)
    notes.emplace_back("Stacks include the kernel's functions, where the samples have them.");
  if (query.only_own_code)
    notes.emplace_back(
        "Only the program's own code: libraries and standard code are merged into their callers.");
  if (query.merges_libraries)
    notes.push_back(fmt::format("All code outside the executable{} is merged into its callers.",
                                report.snapshot.has_several_processes() ? "s" : ""));
  if (query.only_thread) {
    notes.push_back("Only thread: " + thread_name(report.snapshot, query.only_thread));
  } else {
    for (const std::string& thread : query.threads) notes.push_back("Only thread: " + printable(thread));
    for (const ThreadId thread : query.excluded_threads)
      notes.push_back("Without thread: " + thread_name(report.snapshot, thread));
    for (const std::string& process : query.processes)
      notes.push_back("Only process: " + chosen_process_text(report.snapshot, process));
    for (const std::string& process : query.excluded_processes)
      notes.push_back("Without process: " + chosen_process_text(report.snapshot, process));
    if (query.filters_processes() && report.snapshot.has_several_processes())
      notes.emplace_back(
          "The choice of processes applies to the profile and to the lists of processes and threads. The "
          "other figures, such as CPU, memory and I/O, are the totals of all processes.");
  }
  std::set<std::string> merged;
  for (std::size_t i = 0; i < report.snapshot.functions.size(); ++i) {
    if (report.profile.merges.has(FunctionId::at(i)) && !report.profile.merges.is_foreign(FunctionId::at(i)))
      merged.insert(keep_end(report.snapshot[FunctionId::at(i)].name, kMergedNameWidth));
  }
  for (const std::string& function : merged) notes.push_back("Merged into its callers: " + function);
  return notes;
}

std::string own_and_total_text(const Report& report, const FunctionTally& row) {
  if (report.query.measure().is_of_blocks && row.self.weight > 0) {
    return fmt::format("{} from its own code, {} including what it calls",
                       sized_text(report.snapshot.heap.watch, row.self.samples, row.blocks),
                       count_text(report, row.total));
  }
  return fmt::format("{} in its own code, {} including what it calls",
                     counted_units(report, row.self.samples), count_text(report, row.total));
}

std::string fps_text(std::optional<double> fps) {
  return fps ? fmt::format("{:.{}f}", *fps, *fps < 999.95 ? 1 : 0) : "-";
}

std::string_view expectation_text(Expectation expectation, Duration expected) {
  if (expectation == Expectation::Pace && expected <= kShortestPace)
    return "the least that rsvp expects of a frame";
  if (expectation == Expectation::Marker) return "as its markers say";
  if (expectation == Expectation::Target) return "the budget that was set";
  return expectation == Expectation::Pace ? "the program's own pace"
                                          : "assumed, as the program has no steady pace";
}

std::string rate_text(const FrameFigures& figures) {
  std::string text =
      fmt::format("{} fps (expected {})", fps_text(figures.fps), fps_text(figures.expected_fps));
  if (std::abs(figures.expected_fps.value_or(60) - 60) < 1) return text;
  return fmt::format("{}, which scales to {} if 60 were expected", text, fps_text(figures.normalised_fps));
}

std::string lows_text(const FrameFigures& figures) {
  return fmt::format("{} fps in the slowest 1% of frames, {} in the slowest 0.1%",
                     fps_text(figures.low_1_percent_fps), fps_text(figures.low_01_percent_fps));
}

std::string dropped_text(const FrameFigures& figures) {
  if (figures.dropped == 0) return "none";
  return fmt::format("{}, because {} {} late", counted(figures.dropped, "frame"), count_text(figures.hitches),
                     figures.hitches == 1 ? "was" : "were");
}

std::string drops_text(double drops, unsigned threshold, std::optional<Duration> between) {
  if (!between) return "none";
  std::string text =
      fmt::format("{:.10g}, one every {}", std::round(drops * 100) / 100, duration_text(*between));
  if (threshold <= 1) return text;
  return fmt::format("{} ({} frames dropped at once count as 1, and {} as 1.5)", text, threshold,
                     1.5 * threshold);
}

std::string hitches_remark(const Report& report) {
  std::string text = "by cause, the costliest first";
  if (!report.hitches.are_all_kept())
    text += fmt::format("; of {}, only the worst and the latest are kept",
                        counted(report.hitches.all, "late frame"));
  if (const std::uint64_t doubtful = whole_run_figures(report.snapshot.frames).doubtful; doubtful > 0)
    text += fmt::format("; {} may have waited on purpose", counted(doubtful, "frame"));
  return text;
}

std::string loss_text(const FrameFigures& figures) {
  if (figures.gaps == 0) return "";
  if (figures.lost == 0) return fmt::format("; more may be lost, in {}", counted(figures.gaps, "gap"));
  return fmt::format("; at least {} more lost, in {}", count_text(figures.lost),
                     counted(figures.gaps, "gap"));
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
        place = fmt::format("{}:{}", printable(source_name_of(snapshot[frame->file])), frame->line);
      } else if (location.module && snapshot[location.module].name != snapshot[frame->function].name) {
        place = address_text(snapshot, snapshot[row].location);
      }
      calls.push_back({frame->function, std::move(place)});
    }
  }
  return calls;
}

std::string of_all_processes_text(const Snapshot& snapshot) {
  if (!snapshot.has_several_processes()) return "";
  const std::uint64_t count = count_processes(snapshot).all;
  return count == 2 ? " of both processes" : " of all " + counted_processes(count);
}

std::vector<ProcessGroup> listed_processes(const Report& report) {
  if (!report.snapshot.has_several_processes()) return {};
  return grouped_by_name(process_rows(report.snapshot, report.query, report.profile));
}

std::string process_group_name(const ProcessGroup& group) {
  return group.figures.count > 1 ? fmt::format("{} ({})", group.name, counted_processes(group.figures.count))
                                 : group.name;
}

std::vector<std::string> process_notes(const Report& report, std::span<const ProcessGroup> groups) {
  const auto any = [&](auto holds) { return std::ranges::any_of(groups, holds, &ProcessGroup::figures); };
  std::vector<std::string> notes;
  if (is_narrowed(report.query) || report.query.newest || report.query.after)
    notes.emplace_back("CPU time, memory and I/O cover the whole run.");
  if (any([](const ProcessFigures& figures) { return figures.count > 1; }))
    notes.emplace_back("The peak of a group is the largest resident size of one of its processes.");
  if (any([](const ProcessFigures& figures) {
        return figures.usage.is_estimated || figures.usage.lacks_some_io;
      }))
    notes.emplace_back(
        "A figure with ~ is an estimate or a lower bound, because some counters could not be read.");
  return notes;
}

std::string process_of_thread_row(const Snapshot& snapshot, const Thread& thread) {
  const ProcessRecord& process = snapshot.process_of(thread);
  return thread.tid && process.target.pid ? fmt::format("{} {}", process.name, process.target.pid.value)
                                          : process.name;
}

std::vector<ThreadRow> listed_threads(const Report& report) {
  return with_ended_threads_pooled(report.snapshot,
                                   thread_rows(report.snapshot, report.query, report.profile));
}

std::uint64_t threads_after(std::size_t listed, const std::vector<ThreadRow>& rows) {
  std::uint64_t count = 0;
  for (std::size_t i = listed; i < rows.size(); ++i) count += rows[i].thread.pooled;
  return count;
}

std::string thread_row_name(const Thread& thread) {
  return thread.pooled > 1 ? fmt::format("{} ({})", thread.name, counted(thread.pooled, "thread"))
                           : thread.name;
}

std::string tracing_text(const WaitTracing& tracing) {
  return fmt::format("{}{}", wait_source_text(tracing),
                     tracing.knows_wakers ? "" : "; what ended each wait is not known");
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
  if (const WaitTracing& tracing = report.snapshot.waits.tracing; tracing.thinned) {
    notes.emplace_back(
        tracing.knows_wakers
            ? "Threads switched so often that rsvp has the stacks of only some of the waits."
            : "Threads switched so often that rsvp may have seen only some of the waits and their stacks.");
  }
  if (totals.estimated >= std::chrono::milliseconds(1))
    notes.push_back(duration_text(totals.estimated) + " of this time is estimated from similar waits.");
  if (totals.idle_threads > 0)
    notes.push_back(
        fmt::format("This leaves out {} that only waited for work; --idle-threads includes such threads.",
                    counted(totals.idle_threads, "thread")));
  return notes;
}

}  // namespace rsvp
