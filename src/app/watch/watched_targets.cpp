#include "app/watch/watched_targets.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/cli/find_process.h"
#include "app/cli/messages.h"
#include "base/text.h"
#include "platform/clock.h"

namespace rsvp {
namespace {

constexpr Duration kLeastTimeBetweenSearches = std::chrono::milliseconds(200);
// A search reads a little of every process, so it is rarer on a machine with many.
constexpr int kPauseForEachSearchTime = 200;

}  // namespace

WatchedTargets::WatchedTargets(const Options& options) : options_(options) {
  for (const std::string& target : options.targets) {
    if (is_pid(target)) {
      by_pid_.push_back(std::make_unique<Process>(find_process(target)));
    } else {
      names_.push_back({target});
    }
  }
  search(true);
  next_search_ = {};
}

bool WatchedTargets::search(bool is_first) {
  if (monotonic_now() < next_search_) return false;
  const Duration cpu_before = Clock().cpu_time();
  const std::vector<ListedProcess> processes =
      names_.empty() ? std::vector<ListedProcess>() : list_processes();
  for (Name& name : names_) {
    std::string why;
    try {
      name.pid = find_by_name(name.text, processes, own_pid());
    } catch (const NoSuchName& missing) {
      why = fmt::format("waiting for a process called {}{}", printable(name.text),
                        is_first ? missing.hint : "");
    } catch (const Error&) {
      // During a restart, the old process and the new one can both be there.
      if (is_first) throw;
      why = fmt::format("waiting until only one process is called {}", printable(name.text));
    }
    if (!why.empty()) name.pid = {};
    if (!why.empty() && !name.told.starts_with(why)) tell_user(why);
    if (!name.told.starts_with(why) || why.empty()) name.told = why;
  }
  try {
    has_cgroup_ = !options_.cgroup.empty() && !find_targets({}, options_.cgroup).empty();
    has_told_of_cgroup_ = false;
  } catch (const Error&) {
    has_cgroup_ = false;
    if (!std::exchange(has_told_of_cgroup_, true))
      tell_user(fmt::format("waiting for a process in the cgroup {}", printable(options_.cgroup)));
  }
  next_search_ = monotonic_now() + std::max(kLeastTimeBetweenSearches,
                                            kPauseForEachSearchTime * (Clock().cpu_time() - cpu_before));
  return true;
}

std::optional<Options> WatchedTargets::present() {
  if (!search()) return std::nullopt;
  Options options = options_;
  options.targets.clear();
  for (const auto& process : by_pid_) {
    if (!process->has_exited()) options.targets.push_back(std::to_string(process->pid().value));
  }
  for (const Name& name : names_) {
    if (name.pid) options.targets.push_back(std::to_string(name.pid.value));
  }
  if (!has_cgroup_) options.cgroup.clear();
  return options.names_running_processes() ? std::optional(options) : std::nullopt;
}

bool WatchedTargets::has_newcomer(const Snapshot& snapshot) {
  const auto is_covered = [&](const Name& name) {
    return name.pid && std::ranges::any_of(snapshot.processes, [&](const ProcessRecord& process) {
             return process.target.pid == name.pid && !process.exit;
           });
  };
  const bool had_cgroup = has_cgroup_ || options_.cgroup.empty();
  if ((had_cgroup && std::ranges::all_of(names_, is_covered)) || !search()) return false;
  return (has_cgroup_ && !had_cgroup) ||
         std::ranges::any_of(names_, [&](const Name& name) { return name.pid && !is_covered(name); });
}

}  // namespace rsvp
