#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/frames/frame_record.h"
#include "analysis/history/processes.h"
#include "analysis/history/series.h"
#include "analysis/history/symbols.h"
#include "analysis/transactions/transaction_record.h"
#include "model/events.h"

namespace rsvp {

struct RunDetail;
struct RunPath;

struct RunState {
  Timestamp start;
  Timestamp now;                   // of the latest event
  Timestamp timed_since;           // older samples or waits have been folded or dropped
  Timestamp caught_up_at;          // waits, frames and transactions are known up to here
  bool is_paused = false;          // by rsvp. PauseCut removes paused time from all timestamps
  std::optional<ExitStatus> exit;  // the root's, once all processes have ended
  Sampling sampling;
  std::vector<Warning> warnings;
};

// All that refers to threads and stacks, which shrink.h renumbers.
struct Observations {
  PagedVector<ProcessRecord, 4> processes;  // by id
  PagedVector<Thread, 32> threads;          // by rising id
  CpuSamples cpu;
  std::array<Series<StoredCount>, kMeasures.size()> counts;  // by mode
  WaitRecord waits;
  FrameRecord frames;
  std::vector<TransactionKind> transactions;
  std::optional<Failure> failure;
  std::shared_ptr<const RunPath> whole_run;  // of a launched command, once capture is over
  std::shared_ptr<const RunDetail> detail;   // null unless it is from History::detailed_snapshot()
};

// All that is known at one moment. It is cheap to copy, never changes, and can be read on any thread. Its
// text is printable, except for paths.
struct Snapshot : Symbols, RunState, Observations {
  Snapshot() { processes.edit(kRootProcess.value); }

  const Series<StoredCount>& counts_of(Mode mode) const { return counts.at(static_cast<std::size_t>(mode)); }
  const ProcessRecord& root() const { return processes.front(); }
  const ProcessRecord& process_of(const Thread& thread) const { return processes[thread.process.value]; }
  bool has_several_processes() const { return processes.size() > 1; }
  bool is_program(ModuleId id) const { return (*this)[id].path == root().target.path; }
  bool is_main(const Thread& thread) const {
    return processes[thread.process.value].target.is_main(thread.tid);
  }

  std::optional<std::size_t> index_of(ThreadId id) const {
    const std::size_t index = threads.partition_point([id](const Thread& thread) { return thread.id < id; });
    return index < threads.size() && threads[index].id == id ? std::optional(index) : std::nullopt;
  }
};

}  // namespace rsvp
