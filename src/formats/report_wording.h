#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "analysis/frames/frame_figures.h"
#include "analysis/process/threads.h"
#include "analysis/wording/process_wording.h"
#include "formats/report.h"

// What the reports for people, text and HTML, have in common.
namespace rsvp {

template <class T>
std::span<const T> at_most(std::size_t count, const std::vector<T>& items) {
  return std::span(items).first(std::min(count, items.size()));
}

// True for a report on a range of time, on the hitches or on one episode.
inline bool is_narrowed(const Query& query) {
  return query.until || query.scope.kind != Scope::Kind::Everything;
}

// "Recorded from 2027-01-04 17:06:20 on build-7 (Linux 6.1.0, 8 CPUs)." There must be an origin.
std::string origin_text(const Snapshot& snapshot);
// "4.27 s".
std::string seconds_into_run(const Snapshot& snapshot, Timestamp time);
// "in 4.7 s" or "in the last 2.0 s".
std::string stretch_text(const Report& report);
// A sentence for each way in which the query differs from the default.
std::vector<std::string> query_notes(const Report& report);
// "150 samples in its own code, 210 including what it calls".
std::string own_and_total_text(const Report& report, const FunctionTally& row);

std::string fps_text(std::optional<double> fps);
std::string_view expectation_text(Expectation expectation, Duration expected);
std::string rate_text(const FrameFigures& figures);
std::string lows_text(const FrameFigures& figures);
std::string dropped_text(const FrameFigures& figures);
// For small or large drops. It explains why there may be a fraction.
std::string drops_text(double drops, unsigned threshold, std::optional<Duration> between);
// What follows the heading "Hitches".
std::string hitches_remark(const Report& report);
// "; at least 3 more lost, in 1 gap". Empty without a loss.
std::string loss_text(const FrameFigures& figures);

// The longest steps that last `least`, in their order.
std::vector<const PathStep*> longest_steps(const Episode& episode, Duration least, std::size_t most);

struct PlacedCall {
  FunctionId function;
  std::string place;  // "draw.cpp:12", or else "game:0x11a9"; empty for a stand-in
};
// The innermost first, inlined ones included.
std::vector<PlacedCall> placed_calls(const Snapshot& snapshot, StackId stack, std::size_t most);

// " of all 12 processes", to follow the name of a counter. Empty if there is only one.
std::string of_all_processes_text(const Snapshot& snapshot);
// The rows of the table of processes. Empty if there is only one.
std::vector<ProcessGroup> listed_processes(const Report& report);
// "cc1", or "cc1 (12 processes)".
std::string process_group_name(const ProcessGroup& group);
// How to read the table's figures.
std::vector<std::string> process_notes(const Report& report, std::span<const ProcessGroup> groups);
// "cc1 4242", or only the name for a row that has no tid.
std::string process_of_thread_row(const Snapshot& snapshot, const Thread& thread);

// The rows of the table of threads. Ended threads of one name share a row.
std::vector<ThreadRow> listed_threads(const Report& report);
// How many threads the rows after the first `listed` stand for.
std::uint64_t threads_after(std::size_t listed, const std::vector<ThreadRow>& rows);
// "loader", or for such a row "worker (12 threads)".
std::string thread_row_name(const Thread& thread);

inline constexpr std::string_view kHowRequestsAreCounted =
    "Requests are found without their payload, so a batch that is sent and answered together counts as one.";

// "traced at each context switch, with stacks".
std::string tracing_text(const WaitTracing& tracing);
// The kinds of wait that took at least 0.5 ms, the longest first.
std::vector<std::pair<Duration, std::string_view>> wait_rows(const WaitTotals& totals);
// What is estimated or left out.
std::vector<std::string> wait_notes(const Report& report);

}  // namespace rsvp
