#include "app/watch/watched_targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "app/cli/find_process.h"
#include "app/cli/messages.h"
#include "base/text.h"
#include "platform/clock.h"

namespace rsvp {
namespace {

constexpr Duration kLeastTimeBetweenSearches = std::chrono::milliseconds(200);
// A search reads a little of every process, so it is rarer on a machine with many.
constexpr int kPauseForEachSearchTime = 200;
// A worker that has outlived its server keeps the name, so a restart can come while nothing seems missing.
constexpr int kRarerWhileAllAreThere = 10;

std::set<Pid> living_pids_in(const Snapshot& snapshot) {
  std::set<Pid> pids;
  for (const ProcessRecord& process : snapshot.processes) {
    if (!process.exit) pids.insert(process.target.pid);
  }
  return pids;
}

}  // namespace

WatchedTargets::WatchedTargets(const Options& options) : options_(options) {
  options_.command.clear();
  for (const std::string& target : options.targets) {
    if (is_pid(target)) {
      by_pid_.push_back(std::make_unique<Process>(find_process(target)));
    } else {
      names_.push_back({target});
    }
  }
  search(true);
  pause_ = {};
}

bool WatchedTargets::is_search_due(int times) const {
  return monotonic_now() - searched_at_ >= times * pause_;
}

void WatchedTargets::search(bool is_first) {
  const Duration cpu_before = Clock().cpu_time();
  const std::vector<ListedProcess> processes =
      names_.empty() ? std::vector<ListedProcess>() : list_processes();
  for (Name& name : names_) {
    name.found.clear();
    for (const ListedProcess* process : all_called(name.text, processes, own_pid()))
      name.found.push_back(*process);
    std::string hint;
    try {
      if (is_first) find_by_name(name.text, processes, own_pid());
    } catch (const NoSuchName& missing) {
      hint = missing.hint;
    }
    if (!std::exchange(name.has_told, name.found.empty()) && name.found.empty())
      tell_user(fmt::format("waiting for a process called {}{}", printable(name.text), hint));
  }
  try {
    has_cgroup_ = !options_.cgroup.empty() && !find_targets({}, options_.cgroup).empty();
    has_told_of_cgroup_ = false;
  } catch (const Error&) {
    has_cgroup_ = false;
    if (!std::exchange(has_told_of_cgroup_, true))
      tell_user(fmt::format("waiting for a process in the cgroup {}", printable(options_.cgroup)));
  }
  searched_at_ = monotonic_now();
  pause_ = std::max(kLeastTimeBetweenSearches, kPauseForEachSearchTime * (Clock().cpu_time() - cpu_before));
}

std::optional<Options> WatchedTargets::present() {
  if (!is_search_due()) return std::nullopt;
  search();
  Options options = options_;
  options.targets.clear();
  const auto add = [&](Pid pid) {
    const std::string text = std::to_string(pid.value);
    if (std::ranges::count(options.targets, text) == 0) options.targets.push_back(text);
  };
  // The newest of a name comes first, as the one that the run is of.
  for (Name& name : names_) {
    std::ranges::sort(name.found, std::greater{}, &ListedProcess::started_at);
    for (const ListedProcess& process : name.found) add(process.pid);
  }
  std::erase_if(by_pid_, [](const auto& process) { return process->has_exited(); });
  for (const auto& process : by_pid_) add(process->pid());
  if (!has_cgroup_) options.cgroup.clear();
  return options.names_running_processes() ? std::optional(options) : std::nullopt;
}

bool WatchedTargets::has_newcomer(const Snapshot& snapshot) {
  const std::set<Pid> covered = living_pids_in(snapshot);
  const bool had_cgroup = has_cgroup_ || options_.cgroup.empty();
  const bool were_all_there = had_cgroup && std::ranges::all_of(names_, [&](const Name& name) {
                                return !name.found.empty() && covered.contains(name.found.front().pid);
                              });
  if ((had_cgroup && names_.empty()) || !is_search_due(were_all_there ? kRarerWhileAllAreThere : 1))
    return false;
  search();
  // A child that is younger than the snapshot is covered too.
  const auto is_new = [&](const ListedProcess& process) {
    return !covered.contains(process.pid) && (options_.no_children || !covered.contains(process.parent));
  };
  const bool has_one = (has_cgroup_ && !had_cgroup) || std::ranges::any_of(names_, [&](const Name& name) {
                         return std::ranges::any_of(name.found, is_new);
                       });
  if (has_one) pause_ = {};
  return has_one;
}

void WatchedTargets::keep_survivors(const Snapshot& last) {
  const std::set<Pid> living = living_pids_in(last);
  by_pid_.clear();
  pause_ = {};
  for (const ProcessRecord& process : last.processes) {
    if (process.exit || living.contains(process.parent)) continue;
    try {
      by_pid_.push_back(std::make_unique<Process>(process.target.pid));
    } catch (const Error&) {
      continue;  // it has ended since
    }
  }
}

bool WatchedTargets::is_any_left() const {
  return !names_.empty() || !options_.cgroup.empty() ||
         std::ranges::any_of(by_pid_, [](const auto& process) { return !process->has_exited(); });
}

}  // namespace rsvp
