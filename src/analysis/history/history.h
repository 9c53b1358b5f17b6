#pragma once

#include <cstddef>

#include "analysis/history/delay_analysis.h"
#include "analysis/history/pause_cut.h"
#include "analysis/history/process_tracker.h"
#include "analysis/history/snapshot.h"
#include "base/flat_index.h"
#include "model/events.h"
#include "model/stack_table.h"

namespace rsvp {

struct HistoryLimits {
  std::size_t samples = 2'500'000;     // five minutes of eight busy threads
  std::size_t stack_rows = 2'000'000;  // past this, the oldest samples go early
  std::size_t readings = 3'300;
  std::size_t switches = 300'000;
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
  std::size_t spans = 0;                // of transactions, and again of scenes, for detailed_snapshot()
  std::size_t ended_processes = 2'000;  // those that ended before these are pooled by name
};

// Without a window, times matter only until hitches and transactions have been traced. A recording is read
// with the same limits, so that it gives the same figures.
inline constexpr HistoryLimits kWholeRunLimits{
    .samples = 65'536, .stack_rows = 400'000, .switches = 150'000, .waits = 4096, .fold_old_samples = true};

// Turns the event stream into snapshots, in bounded memory. One thread at a time may use it.
class History {
 public:
  explicit History(HistoryLimits limits = {}, const FrameRules& frame_rules = {});

  void add(const Event& event);
  void add(const Events& events);

  Snapshot snapshot() const;
  // With a copy of the switches and spans too, which takes milliseconds. Only a trace needs those.
  Snapshot detailed_snapshot() const;

 private:
  template <class What>
  void apply(const What& event);

  Thread* edit(ThreadId id);
  void add_totals(const Resources& read);
  StackId intern(std::span<const LocationId> stack, StackEnd end);
  template <class Row>
  void retire_oldest(Series<Row>& series, Mode mode);
  void retire_oldest_samples();
  void shrink_if_due();

  HistoryLimits limits_;
  Snapshot state_;  // all but its stack rows, which `stacks_` holds
  StackTable stacks_;
  DelayAnalysis delays_;
  std::array<FlatIndex<std::uint32_t>, kMeasures.size()> folded_rows_;  // by mode
  PauseCut pauses_;
  ProcessTracker processes_;
  bool started_ = false;
  Timestamp event_time_;  // of the event being applied
  Timestamp uncut_time_;  // the same, with the pauses left in
  std::size_t shrink_at_rows_;
  std::size_t shrink_at_threads_;
  std::size_t shrink_at_processes_;
};

}  // namespace rsvp
