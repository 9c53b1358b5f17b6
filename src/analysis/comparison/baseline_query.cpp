#include "analysis/comparison/baseline_query.h"

#include <algorithm>
#include <map>

namespace rsvp {
namespace {

// Applies the query's thread filter to the baseline. Threads match by tid and name, or else by name alone.
void follow_threads(const Snapshot& snapshot, const Query& query, const Snapshot& baseline, Query& asked) {
  if (!query.only_thread && query.excluded_threads.empty()) {
    asked.threads = query.threads;
    return;
  }
  const Query by_thread{
      .threads = query.threads, .only_thread = query.only_thread, .excluded_threads = query.excluded_threads};
  std::map<std::pair<Tid, std::string_view>, bool> itself;
  std::map<std::string_view, bool> any_namesake;
  for (const Thread& thread : snapshot.threads) {
    const bool is_included = includes(snapshot, by_thread, thread);
    itself[{thread.tid, thread.name}] = is_included;
    any_namesake[thread.name] |= is_included;
  }
  const auto is_included = [&](const Thread& thread) {
    if (const auto found = itself.find({thread.tid, thread.name}); found != itself.end())
      return found->second;
    const auto found = any_namesake.find(thread.name);
    return found != any_namesake.end()
               ? found->second
               : !query.only_thread && includes(baseline, {.threads = query.threads}, thread);
  };
  for (const Thread& thread : baseline.threads) {
    if (!is_included(thread)) asked.excluded_threads.push_back(thread.id);
  }
}

// A pid that the baseline lacks stands for the name of its process.
std::vector<std::string> names_in_baseline(const Snapshot& snapshot, std::vector<std::string> names_or_pids,
                                           const Snapshot& baseline) {
  for (std::string& word : names_or_pids) {
    const auto is_meant = [&](const ProcessRecord& process) { return matches(process, word); };
    if (std::ranges::any_of(baseline.processes, is_meant)) continue;
    if (const auto process = std::ranges::find_if(snapshot.processes, is_meant);
        process != snapshot.processes.end())
      word = (*process).name;
  }
  return names_or_pids;
}

}  // namespace

Query baseline_query(const Snapshot& snapshot, const Query& query, const PinnedProfile& pinned) {
  Query asked = pinned.query;
  if (pinned.follows_threads) {
    follow_threads(snapshot, query, pinned.snapshot, asked);
    asked.processes = names_in_baseline(snapshot, query.processes, pinned.snapshot);
    asked.excluded_processes = names_in_baseline(snapshot, query.excluded_processes, pinned.snapshot);
  }
  asked.mode = query.mode;
  // A thread that is asked for is shown even if it is idle.
  asked.with_idle_threads =
      query.with_idle_threads || (pinned.follows_threads && (query.only_thread || !query.threads.empty()));
  asked.merges_libraries = query.merges_libraries;
  asked.only_own_code = query.only_own_code;
  asked.collapses_recursion = query.collapses_recursion;
  asked.with_kernel_frames = query.with_kernel_frames;
  asked.with_interpreter_frames = query.with_interpreter_frames;
  asked.merged.clear();
  asked.merged_names = query.merged_names;
  for (const FunctionId function : query.merged) {
    if (function.value < snapshot.functions.size())
      asked.merged_names.push_back(snapshot[function].full_name);
  }
  return asked;
}

}  // namespace rsvp
