#include "analysis/history/process_tracker.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kCommandLineLength = 2000;
constexpr std::size_t kSpareExecutables = 10'000;

std::string command_line_of(const std::vector<std::string>& arguments) {
  return keep_ends(printable(fmt::to_string(fmt::join(arguments, " "))), kCommandLineLength);
}

IoCounters io_since(const IoCounters& start, IoCounters now) {
  for (const auto counter : kIoCounters) now.*counter -= std::min(start.*counter, now.*counter);
  return now;
}

}  // namespace

void ProcessTracker::add(Timestamp time, const ProcessFound& event, Snapshot& state) {
  if (!highest_ || event.id > *highest_) {
    highest_ = event.id;
    const auto parent = event.parent != event.id ? state.index_of(event.parent) : std::nullopt;
    const Pid parent_pid = parent ? state.processes[*parent].target.pid : Pid{};
    if (event.id != kRootProcess) {
      state.processes.push_back({.id = event.id});
      living_.try_emplace(event.id);
    }
    if (ProcessRecord* process = edit_living(event.id, state)) {
      process->parent = parent_pid;
      process->start = process->read_at = time;
      process->is_new = event.created_during_run;
      if (event.created_during_run) living_[event.id].at_start = Resources{.io = IoCounters{}};
    }
  }
  ProcessRecord* process = edit_living(event.id, state);
  if (process == nullptr) return;
  process->target = event.target;
  process->name = printable(event.name.empty() ? file_name_of(event.target.path) : event.name);
  process->command_line.clear();
  note_executable(event.target.path, state);
}

void ProcessTracker::add(const CommandLineRead& event, Snapshot& state) const {
  if (ProcessRecord* process = edit_living(event.process, state))
    process->command_line = command_line_of(event.arguments);
}

void ProcessTracker::add(Timestamp time, const ResourcesRead& event, Snapshot& state) {
  ProcessRecord* process = edit_living(event.process, state);
  if (process == nullptr) return;
  const Resources& now = event.resources;
  std::optional<Resources>& start = living_[event.process].at_start;
  if (!start) start = now;
  if (!start->io) start->io = now.io;

  ProcessUsage& usage = process->usage;
  const Duration before = usage.cpu_time.value_or(Duration{});
  usage.cpu_time = std::max(before, now.cpu_time - start->cpu_time);
  if (now.io) usage.io = io_since(*start->io, *now.io);
  usage.resident_bytes = now.resident_bytes;
  usage.peak_resident_bytes = std::max(usage.peak_resident_bytes, now.resident_bytes);

  if (time <= process->read_at) return;
  const double seconds = to_seconds(time - std::exchange(process->read_at, time));
  const double load = to_seconds(*usage.cpu_time - before) / seconds;
  process->load = load + (process->load - load) * std::exp(-seconds / kProcessLoadSeconds);
}

void ProcessTracker::add(const ModuleFound& event, Snapshot& state) {
  const bool is_executable = executables_.contains(event.module.path);
  state.executables.edit(event.id.value) = is_executable;
  if (!is_executable) other_modules_[event.module.path].push_back(event.id);
}

std::set<ThreadId> ProcessTracker::add(Timestamp time, const ProcessExited& event, Snapshot& state) {
  ProcessRecord* process = edit_living(event.process, state);
  if (process == nullptr) return {};
  process->exit = event.status;
  process->end = std::max(time, process->start);
  process->usage.resident_bytes = 0;
  process->usage.is_estimated = !event.has_last_counters;
  return std::move(living_.extract(event.process).mapped().threads);
}

bool ProcessTracker::note_started(const Thread& thread) {
  const auto process = living_.find(thread.process);
  if (process == living_.end()) return false;
  process->second.threads.insert(thread.id);
  return true;
}

void ProcessTracker::note_ended(const Thread& thread) {
  if (const auto process = living_.find(thread.process); process != living_.end())
    process->second.threads.erase(thread.id);
}

ProcessRecord* ProcessTracker::edit_living(ProcessId id, Snapshot& state) const {
  return living_.contains(id) ? &state.processes.edit(*state.index_of(id)) : nullptr;
}

void ProcessTracker::note_executable(const std::string& path, Snapshot& state) {
  if (path.empty()) return;
  if (executables_.size() >= 2 * state.processes.size() + kSpareExecutables) {
    executables_.clear();
    for (const ProcessRecord& process : state.processes) {
      if (!process.target.path.empty()) executables_.insert(process.target.path);
    }
  }
  executables_.insert(path);
  if (const auto modules = other_modules_.extract(path)) {
    for (const ModuleId module : modules.mapped()) state.executables.edit(module.value) = true;
  }
}

}  // namespace rsvp
