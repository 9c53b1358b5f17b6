#pragma once

#include <map>
#include <unordered_map>

#include "capture/frames/frame_source_selector.h"
#include "capture/process/external_processes.h"
#include "capture/process/loaded_binaries.h"
#include "capture/process/objects.h"
#include "capture/process/stack_pipeline.h"
#include "capture/sampling/burst_weights.h"
#include "capture/sources/sources.h"
#include "capture/threads/switched_threads.h"
#include "capture/threads/thread_registry.h"
#include "capture/threads/tree_usage.h"

namespace rsvp {

struct ProcessContext;

// What is known of a function that the user has named, in any of the processes.
struct NamedFunctionState {
  bool was_found = false;
  bool was_called = false;
  // These stand until some process has the function, or calls it.
  std::optional<Warning> missing;
  std::optional<Warning> never_called;
};

// What all processes of a session share.
struct SessionContext {
  SessionContext(Sources& its_sources, Namer& namer, bool follows_children, bool is_light = false)
      : sources(its_sources), modules(events, namer, !is_light), processes(follows_children) {}

  // Null unless it is profiled.
  ProcessContext* find(Pid pid) const {
    const auto found = by_pid.find(pid);
    return found == by_pid.end() ? nullptr : found->second;
  }

  // None unless it is profiled.
  ProcessId id_of(Pid pid) const;

  Sources& sources;
  EventBuffer events;
  Modules modules;
  ProcessSet processes;
  std::unordered_map<Pid, ProcessContext*> by_pid;
  bool starts_at_exec = false;
  bool has_tracer = false;
  bool has_lifecycle = false;  // each fork, exec, exit and mapping is reported
  bool is_in_bursts = false;
  std::optional<Timestamp> forked_at;  // of the newest process
  FramePresenter presenter{events};
  std::map<std::string, NamedFunctionState> named_functions;
  ThreadId next_thread{0};
  ExternalProcesses external_processes{events};
  Objects objects{events};
  TreeUsage usage{processes.follows_children()};
  StopLog own_stops;
};

// What the collectors of one process share. It belongs to the capture thread.
struct ProcessContext {
  ProcessContext(SessionContext& its_session, const Process& its_process, ProcessFound found, Timestamp time)
      : session(its_session),
        process(its_process),
        id(found.id),
        found_at(time),
        address_space(process, std::move(found), time, sources, session.modules, events) {}

  SessionContext& session;
  Sources& sources = session.sources;
  EventBuffer& events = session.events;
  const Process& process;
  ProcessId id;
  Timestamp found_at;
  bool was_fork_reported = false;
  bool is_server = false;                    // it has used a socket that it accepted
  bool awaits_python = false;                // it has just run a program that is likely to load it
  bool has_new_python = false;               // the present waits of its threads were read without that
  const LoadedBinaries* binaries = nullptr;  // once its calls are watched
  AddressSpace address_space;
  ThreadRegistry threads{process, id, session.next_thread, events};
  StackPipeline stacks{process, address_space, session.modules, threads};
  SwitchedThreads switched;
  std::pair<Timestamp, ThreadId> last_switch;
  BurstWeights burst_weights;
  FrameSourceSelector frames{events, session.presenter, address_space.description()};
};

// It does not add a thread to the switched ones, since it may have ended.
inline ThreadId id_of_thread(ProcessContext& process, Timestamp time, Tid tid) {
  const auto known = process.switched.all().find(tid);
  return known != process.switched.all().end() ? known->second.id : process.threads.identify(time, tid);
}

inline ProcessId SessionContext::id_of(Pid pid) const {
  const ProcessContext* process = find(pid);
  return process != nullptr ? process->id : ProcessId{};
}

}  // namespace rsvp
