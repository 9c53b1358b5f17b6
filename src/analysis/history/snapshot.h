#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frames/frame_record.h"
#include "analysis/history/function_class.h"
#include "analysis/profile/tally.h"
#include "analysis/transactions/transaction_record.h"
#include "analysis/waits/stored_wait.h"
#include "base/paged_vector.h"
#include "model/events.h"
#include "model/stack_table.h"

namespace rsvp {

struct Thread {
  ThreadId id;
  ProcessId process = kRootProcess;
  Tid tid;  // none for a pool
  std::string name;
  ThreadState state = ThreadState::Unknown;
  bool born_during_run = false;
  std::uint32_t pooled = 1;  // above 1, this entry stands for that many ended threads
  Duration cpu_time{};       // during the run
  double load = 0;           // share of one core, just now
  double recent_load = 0;    // the same over the last seconds, as of `read_at`
  Timestamp read_at;
  StackId ran_in;  // where it was last seen; none if nowhere yet
  StackId blocked_in;
  std::optional<Timestamp> sched_state_since;  // the stretch that it is in, and that `waits` lacks as yet
  SchedulerState sched_state;
};

struct StoredSample {
  using Weight = std::chrono::duration<std::uint32_t, std::nano>;  // narrow, since there are millions

  Timestamp time;
  ThreadId thread;
  StackId stack;
  Weight weight{};
  StackId in_kernel;  // `stack` with the kernel's frames below it; none if there are none
};

struct StoredFaults {
  Timestamp time;
  ThreadId thread;  // none for those that were not sampled
  StackId stack;
  std::uint64_t faults = 0;
};

// Samples that have outlived the history's limit, and lost their times.
struct FoldedSamples {
  ThreadId thread;
  StackId stack;
  Tally tally;
  StackId in_kernel;
};

struct FoldedWaits {
  ThreadId thread;
  SchedulerState sched_state;
  Duration time{};
};

struct ResourceReading {
  Timestamp time;
  Resources resources;
};

struct ProcessRecord {
  Target target;
  std::optional<ExitStatus> exit;
  PagedVector<ResourceReading, 64> readings;  // oldest first, one every 100 ms
  std::optional<ResourceReading> first_reading;
  std::uint64_t peak_resident_bytes = 0;
};

// Of samples, faults or readings, the index of the first that is later.
template <class Rows>
std::size_t first_after(const Rows& rows, Timestamp time) {
  return rows.partition_point([time](const auto& row) { return row.time <= time; });
}

// All that is known at one moment. It is cheap to copy, never changes, and can be read on any thread.
// Its text is printable, except the paths of the target, modules and files, which are needed to open them.
struct Snapshot {
  Snapshot() { processes.edit(kRootProcess.value); }

  PagedVector<ProcessRecord, 4> processes;  // by id
  Sampling sampling;
  std::optional<ExitStatus> exit;  // the root's, once all processes have ended
  Timestamp start;
  Timestamp now;           // of the latest event
  bool is_paused = false;  // by rsvp. Time stands still meanwhile: all later times are earlier by as much

  PagedVector<Module, 64> modules;
  PagedVector<Function, 64> functions;
  PagedVector<FunctionClass> function_classes;
  PagedVector<std::string, 64> files;
  PagedVector<Location, 64> locations;
  StackRows stacks;

  PagedVector<Thread, 32> threads;          // by rising id
  PagedVector<StoredSample, 1024> samples;  // oldest first
  PagedVector<FoldedSamples> folded;
  PagedVector<StoredFaults, 1024> faults;  // oldest first
  PagedVector<FoldedSamples> folded_faults;

  PagedVector<StoredWait, 1024> waits;  // by rising end
  PagedVector<FoldedWaits> folded_waits;
  Timestamp timed_since;   // older samples or waits have been folded or dropped
  Timestamp caught_up_at;  // waits, frames and transactions are known up to here
  WaitTracing wait_tracing;
  bool was_ever_thinned = false;
  PagedVector<ExternalProcessFound, 16> external_processes;
  FrameRecord frames;
  std::vector<TransactionKind> transactions;
  std::optional<Failure> failure;

  // These cover the whole run.
  Tally sampled;
  std::uint32_t most_threads_on_ptrace = 0;
  std::array<std::uint64_t, kStackEndCount> stack_ends{};
  std::array<std::uint64_t, kLossReasonCount> losses{};
  std::vector<Warning> warnings;

  const ProcessRecord& root() const { return processes.front(); }
  bool is_program(ModuleId id) const { return (*this)[id].path == root().target.path; }
  bool is_main(const Thread& thread) const {
    return processes[thread.process.value].target.is_main(thread.tid);
  }

  const Module& operator[](ModuleId id) const { return modules[id.value]; }
  const Function& operator[](FunctionId id) const { return functions[id.value]; }
  const std::string& operator[](FileId id) const { return files[id.value]; }
  const Location& operator[](LocationId id) const { return locations[id.value]; }
  const StackRow& operator[](StackId id) const { return stacks[id.value]; }

  const FunctionClass& class_of(FunctionId id) const { return function_classes[id.value]; }
  // Of its real function, not of those inlined there.
  const FunctionClass& class_of(LocationId id) const { return class_of((*this)[id].frames.front().function); }

  std::optional<std::size_t> index_of(ThreadId id) const {
    const std::size_t index = threads.partition_point([id](const Thread& thread) { return thread.id < id; });
    return index < threads.size() && threads[index].id == id ? std::optional(index) : std::nullopt;
  }

  // Empty for the stand-in roots.
  std::string module_name_of(FunctionId id) const {
    const ModuleId module = (*this)[id].module;
    return module ? (*this)[module].name : std::string();
  }

  std::uint64_t lost() const { return std::accumulate(losses.begin(), losses.end(), std::uint64_t{0}); }
};

}  // namespace rsvp
