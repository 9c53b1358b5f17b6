#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/paths/episode.h"
#include "model/measures.h"

namespace rsvp {

// Episodes to look at, in place of the rolling window. One that is no longer kept selects nothing.
struct Scope {
  enum class Kind : std::uint8_t { Everything, AllHitches, Episode, Step };

  Kind kind = Kind::Everything;
  EpisodeId episode;
  std::size_t step = 0;  // of its path; whatever the mode, all of the step's time is shown

  std::vector<EpisodeId> hidden;  // left out of all hitches

  bool operator==(const Scope&) const = default;
};

// Which samples to look at, and how. The default is all of them, as they are.
struct Query {
  std::optional<Timestamp> after;      // only samples later than this
  std::optional<Timestamp> until;      // and none later than this
  std::optional<std::size_t> newest;   // at most this many of the newest: the rolling window
  std::vector<std::string> threads;    // names or tids; empty for all
  std::vector<std::string> processes;  // names or pids; empty for all
  ThreadId only_thread;                // overrides the other choices of threads and processes
  std::vector<ThreadId> excluded_threads;
  std::vector<std::string> excluded_processes;  // names or pids
  Mode mode = Mode::Cpu;
  bool with_idle_threads = false;  // whose waits would otherwise drown the rest
  Scope scope;

  // Functions whose time goes to their callers, as if inlined. A root stays.
  std::vector<FunctionId> merged;
  std::vector<std::string> merged_names;  // short or full

  bool merges_libraries = false;     // all that lies outside the executables
  bool only_own_code = false;        // merges libraries, standard code and what starts a thread
  bool collapses_recursion = false;  // in the tree alone: no function's figures change
  bool with_kernel_frames = false;
  bool with_interpreter_frames = false;  // whoever picks the snapshot calls show_interpreter()

  const Measure& measure() const { return measure_of(mode); }
  bool filters_processes() const { return !processes.empty() || !excluded_processes.empty(); }
  bool operator==(const Query&) const = default;
};

bool includes(const Snapshot& snapshot, const Query& query, const Thread& thread);
bool includes(const Query& query, const ProcessRecord& process);
bool matches(const ProcessRecord& process, const std::string& name_or_pid);
bool matches(const Thread& thread, const std::string& name_or_tid);
bool matches(const Function& function, const std::string& name);

}  // namespace rsvp
