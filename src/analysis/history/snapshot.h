#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/frames/frame_record.h"
#include "analysis/heap/heap_history.h"
#include "analysis/history/processes.h"
#include "analysis/history/series.h"
#include "analysis/history/symbols.h"
#include "analysis/locks/lock_record.h"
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
  std::optional<Origin> origin;
  std::optional<Incident> incident;  // of a recording that --watch wrote
  Sampling sampling;
  Totals totals;
  std::vector<Warning> warnings;
};

// A frame or a transaction that the history has not kept as an episode, and that the user has picked.
struct PickedEpisode {
  std::shared_ptr<const Episode> episode;
  std::optional<std::size_t> kind;  // of a transaction
  std::optional<Hitch> frame;       // otherwise; it may have been on time
};

// All that refers to threads and stacks, which pools.h and shrink.h renumber.
struct Observations {
  PagedVector<ProcessRecord, 8> processes;  // by rising id
  PagedVector<Thread, 32> threads;          // by rising id
  CpuSamples cpu;
  std::array<Series<StoredCount>, kMeasures.size()> counts;  // by mode
  HeapHistory heap;
  WaitRecord waits;
  FrameRecord frames;
  std::vector<TransactionKind> transactions;
  PagedVector<RequestRate> request_rates;  // by rising time
  LockRecord locks;
  std::optional<Failure> failure;
  std::vector<Failure> other_failures;       // the latest few
  std::shared_ptr<const RunPath> whole_run;  // of a launched command, once capture is over
  std::shared_ptr<const RunDetail> detail;   // never null in a history's snapshot
  std::optional<PickedEpisode> picked;       // traced on demand, for the one view that has this snapshot
};

template <class Visit>
void for_each_series(Observations& observations, Visit visit) {
  visit(observations.cpu);
  for (Series<StoredCount>& series : observations.counts) visit(series);
  visit(observations.heap.all);
  visit(observations.heap.older);
}

// All that is known at one moment. It is cheap to copy, never changes, and can be read on any thread. Its
// text is printable, except for paths.
struct Snapshot : Symbols, RunState, Observations {
  Snapshot() { processes.edit(kRootProcess.value); }

  const Series<StoredCount>& counts_of(Mode mode) const { return counts.at(static_cast<std::size_t>(mode)); }
  const ProcessRecord& root() const { return processes.front(); }
  // A thread's process is always kept, if only in a pool.
  const ProcessRecord& process_of(const Thread& thread) const {
    return processes[index_of(thread.process).value_or(0)];
  }
  // Null for a thread that has been forgotten.
  const ProcessRecord* find_process_of(ThreadId thread) const {
    const auto index = index_of(thread);
    return index ? &process_of(threads[*index]) : nullptr;
  }
  // There must be a failure.
  const ProcessRecord& failed_process() const {
    const ProcessRecord* process = find_process_of(failure->thread);
    return process != nullptr ? *process : root();
  }
  bool has_several_processes() const { return processes.size() > 1; }
  // Whether it is an executable. A lone process has only its latest, since what came before launched it.
  bool is_program(ModuleId id) const {
    return has_several_processes() ? executables[id.value] : (*this)[id].path == root().target.path;
  }
  bool is_main(const Thread& thread) const {
    return thread.tid && process_of(thread).target.is_main(thread.tid);
  }
  bool is_main_of_root(const Thread& thread) const {
    return thread.process == kRootProcess && is_main(thread);
  }

  std::optional<std::size_t> index_of(ThreadId id) const { return index_in(threads, id); }
  std::optional<std::size_t> index_of(ProcessId id) const { return index_in(processes, id); }

 private:
  template <class Rows, class RowId>
  static std::optional<std::size_t> index_in(const Rows& rows, RowId id) {
    const std::size_t index = rows.partition_point([id](const auto& row) { return row.id < id; });
    return index < rows.size() && rows[index].id == id ? std::optional(index) : std::nullopt;
  }
};

}  // namespace rsvp
