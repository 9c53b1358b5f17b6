#pragma once

#include "analysis/history/history.h"
#include "formats/report.h"
#include "formats/trace/trace.h"
#include "support/recordings.h"

namespace rsvp::test {

inline Snapshot snapshot_of(const Opened& opened, const HistoryLimits& limits = {}) {
  History history(limits, opened.rules);
  history.add(opened.events);
  history.add(opened.conclusion);
  return history.detailed_snapshot();
}

inline Report report_on(const Snapshot& snapshot, const Query& query = {},
                        const PinnedProfile* baseline = nullptr) {
  return {snapshot, query,
          [](const std::string& /*path*/, const Module& /*module*/) {
            return std::make_shared<SourceText>(SourceText{{"first();", "  second();"}});
          },
          baseline};
}

inline constexpr HistoryLimits kTraceLimits = with_trace_detail(kWholeRunLimits);

// With `is_tiny`, every limit is so small that it is reached.
inline Trace trace_of(const Opened& opened, bool is_tiny = false) {
  constexpr HistoryLimits kTiny{.samples = 1,
                                .stack_rows = 24,
                                .readings = 2,
                                .switches = 8,
                                .fold_old_samples = true,
                                .spans = 1,
                                .ended_processes = 0};
  const Snapshot snapshot = snapshot_of(opened, is_tiny ? kTiny : kTraceLimits);
  return trace_report(report_on(snapshot, {.with_kernel_frames = true}),
                      is_tiny ? 2000 : kMostTraceStackBytes);
}

// The other formats in all modes, one after the other.
inline std::string every_report(const Snapshot& snapshot) {
  const PinnedProfile itself{"itself", snapshot};
  std::string text;
  for (const Query& query :
       {Query{.with_kernel_frames = true}, Query{.mode = Mode::Memory}, Query{.mode = Mode::Heap},
        Query{.mode = Mode::Allocations}, Query{.mode = Mode::Wall, .with_idle_threads = true},
        Query{.newest = 8, .excluded_processes = {"poll"}, .mode = Mode::Wait, .merges_libraries = true}}) {
    const Report report = report_on(snapshot, query, query.mode == Mode::Cpu ? &itself : nullptr);
    text += text_report(report) + json_report(report) + folded_report(report) + html_report(report);
    text += fmt::format("pprof: {:x}\n", std::hash<std::string>{}(pprof_report(report)));
    if (with_shorter_profile_stacks(report) || with_shorter_episode_stacks(report)) text += "shortened\n";
  }
  return text;
}

}  // namespace rsvp::test
