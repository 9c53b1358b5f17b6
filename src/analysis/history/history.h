#pragma once

#include <cstddef>

#include "analysis/heap/heap_tracker.h"
#include "analysis/history/delay_analysis.h"
#include "analysis/history/history_limits.h"
#include "analysis/history/pause_cut.h"
#include "analysis/history/process_tracker.h"
#include "analysis/history/shown_stacks.h"
#include "analysis/history/snapshot.h"
#include "base/flat_index.h"
#include "model/events.h"
#include "model/stack_table.h"

namespace rsvp {

// Turns the event stream into snapshots, in bounded memory. One thread at a time may use it.
class History {
 public:
  explicit History(HistoryLimits limits = {}, const FrameRules& frame_rules = {});

  void add(const Event& event);
  void add(const Events& events);

  // For the frames that end from now on. Without one, they are judged by their pace.
  void set_frame_target(std::optional<Duration> target);

  Timestamp caught_up_at() const { return state_.caught_up_at; }
  Snapshot snapshot() const;
  // With a list of all open transactions too, which takes milliseconds. Only a trace needs that.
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
  ShownStacks shown_;
  DelayAnalysis delays_;
  std::array<FlatIndex<std::uint32_t>, kMeasures.size()> folded_rows_;  // by mode
  HeapTracker heap_{limits_};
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
