#include "analysis/history/pools.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace rsvp {
namespace {

std::unordered_set<ProcessId> processes_to_pool(const Snapshot& state,
                                                const std::unordered_set<ThreadId>& in_use,
                                                std::size_t limit) {
  std::vector<std::pair<Timestamp, ProcessId>> ended;
  for (const ProcessRecord& process : state.processes) {
    if (process.end && process.id != kRootProcess && process.pooled == 1)
      ended.emplace_back(*process.end, process.id);
  }
  std::ranges::sort(ended);
  ended.resize(ended.size() - std::min(limit, ended.size()));
  std::unordered_set<ProcessId> chosen;
  for (const auto& [end, id] : ended) chosen.insert(id);
  for (const Thread& thread : state.threads) {
    if (in_use.contains(thread.id)) chosen.erase(thread.process);
  }
  return chosen;
}

void join_pool(ProcessRecord& pool, const ProcessRecord& process) {
  pool.pooled += process.pooled;
  pool.target.pid = {};
  if (pool.target.path != process.target.path) pool.target.path.clear();
  if (pool.parent != process.parent) pool.parent = {};
  pool.command_line = {};
  pool.start = std::min(pool.start, process.start);
  pool.end = std::max(pool.end, process.end);
  pool.exit = ExitStatus{};
  pool.usage.add(process.usage);
}

template <class Rows>
void move_to_pools(Rows& rows, const std::unordered_map<ThreadId, ThreadId>& pool_of) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (const auto entry = pool_of.find(rows[i].thread); entry != pool_of.end())
      rows.edit(i).thread = entry->second;
  }
}

}  // namespace

void pool_ended_processes(Snapshot& state, const std::unordered_set<ThreadId>& in_use, std::size_t limit) {
  const std::unordered_set<ProcessId> chosen = processes_to_pool(state, in_use, limit);
  if (chosen.empty()) return;
  std::unordered_set<std::string> names;
  for (const ProcessRecord& process : state.processes) {
    if (process.pooled > 1) names.insert(process.name);
  }

  decltype(state.processes) kept;
  std::unordered_map<std::string, std::size_t> pools;
  std::unordered_map<ProcessId, ProcessId> pool_of;
  for (ProcessRecord process : state.processes) {
    if (process.pooled > 1 || chosen.contains(process.id)) {
      if (names.size() >= limit / 2 && !names.contains(process.name)) process.name = "[other processes]";
      names.insert(process.name);
      if (const auto [entry, is_new] = pools.try_emplace(process.name, kept.size()); !is_new) {
        join_pool(kept.edit(entry->second), process);
        pool_of[process.id] = kept[entry->second].id;
        continue;
      }
    }
    kept.push_back(std::move(process));
  }
  state.processes = std::move(kept);
  for (std::size_t i = 0; i < state.threads.size(); ++i) {
    if (const auto entry = pool_of.find(state.threads[i].process); entry != pool_of.end())
      state.threads.edit(i).process = entry->second;
  }
}

void forget_ended_threads(Snapshot& state, const std::unordered_set<ThreadId>& in_use, std::size_t limit) {
  std::unordered_set<ThreadId> recent;
  std::unordered_set<ThreadId> folded;
  const auto note_threads = [&](const auto& series) {
    for (const auto& row : series.recent) recent.insert(row.thread);
    for (const auto& row : series.folded) folded.insert(row.thread);
  };
  for_each_series(state, note_threads);
  note_threads(state.waits);
  const auto is_retired = [&](const Thread& thread) {
    return thread.state == ThreadState::Ended && !in_use.contains(thread.id);
  };
  const auto is_old = [&](const Thread& thread) {
    return is_retired(thread) && thread.created_during_run && folded.contains(thread.id) &&
           !recent.contains(thread.id);
  };
  const bool pools_old = static_cast<std::size_t>(std::ranges::count_if(state.threads, is_old)) > limit;

  decltype(state.threads) kept;
  std::unordered_set<std::string> names;
  std::map<std::pair<ProcessId, std::string>, std::size_t> pools;
  std::unordered_map<ThreadId, ThreadId> pool_of;
  for (Thread thread : state.threads) {
    if (is_retired(thread) && !recent.contains(thread.id) && !folded.contains(thread.id)) continue;
    if ((pools_old && is_old(thread)) || (is_retired(thread) && state.process_of(thread).pooled > 1)) {
      if (names.size() >= limit / 2 && !names.contains(thread.name)) thread.name = "[other threads]";
      names.insert(thread.name);
      if (const auto [entry, is_new] = pools.try_emplace({thread.process, thread.name}, kept.size());
          !is_new) {
        Thread& first = kept.edit(entry->second);
        first.tid = {};
        first.pooled += thread.pooled;
        first.cpu_time += thread.cpu_time;
        pool_of[thread.id] = first.id;
        continue;
      }
    }
    kept.push_back(std::move(thread));
  }
  state.threads = std::move(kept);
  if (pool_of.empty()) return;
  const auto move_rows = [&](auto& series) {
    move_to_pools(series.recent, pool_of);
    move_to_pools(series.folded, pool_of);
  };
  for_each_series(state, move_rows);
  move_rows(state.waits);
}

}  // namespace rsvp
