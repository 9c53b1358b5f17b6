#pragma once

#include <cstddef>
#include <map>
#include <set>

#include "analysis/history/delay_analysis.h"
#include "analysis/history/pause_cut.h"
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
  std::size_t fault_samples = 128'000;
};

// Turns the event stream into snapshots, in bounded memory. One thread at a time may use it.
class History {
 public:
  explicit History(HistoryLimits limits = {}, const FrameRules& frame_rules = {});

  void add(const Event& event);
  void add(const Events& events);

  Snapshot snapshot() const;

 private:
  void apply(const ProcessFound& event);
  void apply(const ProcessExited& event);
  void apply(const TargetPaused& event);
  void apply(const SamplingChanged& event);
  void apply(const ModuleFound& event);
  void apply(const FunctionFound& event);
  void apply(const FileFound& event);
  void apply(const LocationFound& event);
  void apply(const LocationNamed& event);
  void apply(const DebugDataRead& event);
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
  void apply(const WarningWithdrawn& event);
  void apply(const WaitTracingChanged& event);
  void apply(const ExternalProcessFound& event);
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
  void retire_oldest_faults();
  void shrink_if_due();

  HistoryLimits limits_;
  Snapshot state_;  // all but its stack rows, which `stacks_` holds
  StackTable stacks_;
  DelayAnalysis delays_;
  FlatIndex<std::uint32_t> folded_index_;
  FlatIndex<std::uint32_t> folded_fault_index_;
  PauseCut pauses_;
  std::size_t living_processes_ = 1;
  std::map<ProcessId, std::set<ThreadId>> living_threads_;
  bool started_ = false;
  Timestamp event_time_;  // of the event being applied
  Timestamp uncut_time_;  // the same, with the pauses left in
  std::size_t shrink_at_rows_;
  std::size_t shrink_at_threads_;
};

}  // namespace rsvp
