#pragma once

#include <cstddef>
#include <optional>

#include "base/time.h"

namespace rsvp {

// For each kind of transaction. A round is the time between two catch-ups.
struct TracingLimits {
  std::size_t traced_in_a_round = 64;
  std::size_t kept_in_a_round = 4;  // of the latest; with none, the round's longest is kept
  std::size_t latest = 16;
  // The round's longest are kept too, up to this many, if they are longer than `late_over` or else are
  // outliers.
  std::size_t late_in_a_round = 0;
  std::optional<Duration> late_over;
};

struct HistoryLimits {
  std::size_t samples = 2'500'000;     // five minutes of eight busy threads
  std::size_t stack_rows = 2'000'000;  // past this, the oldest samples go early
  std::size_t readings = 36'000;       // an hour
  std::size_t switches = 1'500'000;
  std::size_t waits = 512'000;
  // Whether samples and waits past the limit are folded into totals, so that a report covers the whole run.
  bool fold_old_samples = false;
  // Past these, the rarest folded stacks lose their callers, and short-lived threads are pooled by name.
  std::size_t folded_stack_rows = 400'000;
  std::size_t ended_threads = 2'000;
  // Past this many, samples go once they are older than the span, so that a quiet target takes less memory.
  std::size_t old_samples = 512'000;
  Duration span = std::chrono::seconds(330);
  std::size_t counts = 128'000;         // of each measure
  std::size_t spans = 100'000;          // of transactions, and again of scenes
  std::size_t ended_processes = 2'000;  // those that ended before these are pooled by name
  std::size_t frames = 216'000;         // an hour at 60 a second
  std::size_t segments = 160'000;       // at each of the timeline's levels
  Duration segment_span = std::chrono::hours(1);
  std::size_t blocks = 360'000;  // some minutes of the heap; those that are still held stay beyond it
  TracingLimits tracing;
};

// Without a window, times matter only until hitches and transactions have been traced. A recording is read
// with the same limits, so that it gives the same figures.
inline constexpr HistoryLimits kWholeRunLimits{.samples = 65'536,
                                               .stack_rows = 400'000,
                                               .readings = 3'300,
                                               .switches = 150'000,
                                               .waits = 4096,
                                               .fold_old_samples = true,
                                               .spans = 0,
                                               .frames = 72'000,
                                               .segments = 0,
                                               .blocks = 65'536};

// For --watch, which looks back only for seconds. It must see the longest transaction of every round.
inline constexpr HistoryLimits kWatchLimits{
    .samples = 16'384,
    .stack_rows = 100'000,
    .readings = 64,
    .switches = 60'000,
    .waits = 1024,
    .folded_stack_rows = 40'000,
    .ended_threads = 200,
    .counts = 4096,
    .spans = 0,
    .ended_processes = 500,
    .frames = 1024,
    .segments = 0,
    .blocks = 1024,
    .tracing = {.traced_in_a_round = 8, .kept_in_a_round = 0, .latest = 320, .late_in_a_round = 8}};

inline constexpr Duration kAnyAge = std::chrono::hours(24 * 400);

// Of a recording in the live view. Nothing is dropped for its age, and what does not fit still counts in the
// totals.
inline constexpr HistoryLimits kOpenedFileLimits{.readings = 144'000,
                                                 .switches = 4'500'000,
                                                 .fold_old_samples = true,
                                                 .span = kAnyAge,
                                                 .frames = 864'000,
                                                 .segments = 400'000,
                                                 .segment_span = kAnyAge,
                                                 .blocks = 1'000'000};

}  // namespace rsvp
