#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/history/snapshot.h"

namespace rsvp {

// The part of a history that keeps the snapshot's processes up to date. Events about a process that has
// exited are ignored, since its record may have become a pool.
class ProcessTracker {
 public:
  void add(Timestamp time, const ProcessFound& event, Snapshot& state);
  void add(const CommandLineRead& event, Snapshot& state) const;
  void add(Timestamp time, const ResourcesRead& event, Snapshot& state);
  void add(const ModuleFound& event, Snapshot& state);
  // Returns the threads that end with it.
  std::set<ThreadId> add(Timestamp time, const ProcessExited& event, Snapshot& state);

  // False if its process has exited.
  bool note_started(const Thread& thread);
  void note_ended(const Thread& thread);

  bool have_all_exited() const { return living_.empty(); }

 private:
  struct Living {
    std::set<ThreadId> threads;
    std::optional<Resources> at_start;  // of the run, or of the process if that was later
  };

  ProcessRecord* edit_living(ProcessId id, Snapshot& state) const;
  void note_executable(const std::string& path, Snapshot& state);

  std::unordered_map<ProcessId, Living> living_{{kRootProcess, {}}};
  std::optional<ProcessId> highest_;
  // A process and the module of its executable are found in either order.
  std::unordered_set<std::string> executables_;
  std::unordered_map<std::string, std::vector<ModuleId>> other_modules_;  // by path
};

}  // namespace rsvp
