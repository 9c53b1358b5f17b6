#pragma once

#include <cstddef>

#include "analysis/delays.h"
#include "analysis/snapshot.h"
#include "model/events.h"
#include "model/flat_index.h"
#include "model/stack_table.h"

namespace rsvp {

struct HistoryLimits {
  std::size_t samples = 512'000;
  std::size_t stack_rows = 1'500'000;  // past this, the oldest samples go early
  std::size_t readings = 3'000;
  std::size_t switches = 300'000;
  std::size_t waits = 256'000;
  // Whether samples and waits past the limit are folded into totals, so that a report covers the whole run.
  bool fold_old_samples = false;
  // Past these, the rarest folded stacks lose their callers, and short-lived threads are pooled by name.
  std::size_t folded_stack_rows = 400'000;
  std::size_t ended_threads = 2'000;
};

// Turns the event stream into snapshots, in bounded memory. One thread at a time may use it.
class History {
 public:
  explicit History(HistoryLimits limits = {}, const FrameRules& frame_rules = {});

  void add(const Event& event);
  void add(const Events& events);

  Snapshot snapshot() const;

 private:
  void apply(const TargetFound& event);
  void apply(const TargetExited& event);
  void apply(const SamplingChanged& event);
  void apply(const ModuleFound& event);
  void apply(const FunctionFound& event);
  void apply(const FileFound& event);
  void apply(const LocationFound& event);
  void apply(const LocationNamed& event);
  void apply(const ThreadFound& event);
  void apply(const ThreadRenamed& event);
  void apply(const ThreadRead& event);
  void apply(const ThreadSeenBlocked& event);
  void apply(const ThreadEnded& event);
  void apply(const Sample& event);
  void apply(const PagesFaulted& event);
  void apply(const SamplesLost& event);
  void apply(const ResourcesRead& event);
  void apply(const Warning& event);
  void apply(const WaitTracingChanged& event);
  void apply(const OutsiderFound& event);
  void apply(const ThreadsSwitched& event);
  void apply(const WaitSeen& event);
  void apply(const ThreadFailed& event);
  void apply(const CaughtUp& event);
  template <class Mark>
  void apply(const Mark& event) {
    delays_.add(event_time_, event);
  }

  Thread* edit(ThreadId id);
  StackId intern(std::span<const LocationId> stack, StackEnd end);
  void retire_oldest_samples();
  void fold(const FoldedSamples& samples);
  void shrink_if_due();

  HistoryLimits limits_;
  Snapshot state_;  // all but its stack rows, which `stacks_` holds
  StackTable stacks_;
  Delays delays_;
  FlatIndex<std::uint32_t> folded_index_;
  bool started_ = false;
  Timestamp event_time_;  // of the event being applied
  std::size_t shrink_at_rows_;
  std::size_t shrink_at_threads_;
};

}  // namespace rsvp
