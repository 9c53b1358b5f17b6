#include "platform/process/process_list.h"

#include "platform/macos/process/refusal.h"

namespace rsvp {
namespace {

std::vector<pid_t> all_pids() {
  constexpr int kRoomForNewcomers = 64;
  std::vector<pid_t> pids(
      static_cast<std::size_t>(std::max(0, proc_listallpids(nullptr, 0)) + kRoomForNewcomers));
  const int count = proc_listallpids(pids.data(), static_cast<int>(pids.size() * sizeof(pid_t)));
  pids.resize(static_cast<std::size_t>(std::max(0, count)));
  return pids;
}

}  // namespace

std::vector<ListedProcess> list_processes() {
  std::vector<ListedProcess> processes;
  for (const pid_t number : all_pids()) {
    const Pid pid{number};
    const auto facts = macos::facts_of(pid);
    if (number == 0 || !facts || facts->is_exiting) continue;
    const rusage_info_v2 usage = macos::usage_of(pid).value_or(rusage_info_v2{});
    processes.push_back({.pid = pid,
                         .parent = facts->parent,
                         .name = facts->name,
                         .executable = macos::executable_of(pid),
                         .arguments = macos::arguments_of(pid),
                         .user = facts->user,
                         .started_at = facts->started_at,
                         .cpu_time = macos::duration_of_ticks(usage.ri_user_time + usage.ri_system_time),
                         .resident_bytes = usage.ri_resident_size,
                         .obstacle = facts->is_translated ? "runs under Rosetta" : obstacle_to(pid, *facts)});
  }
  return processes;
}

std::vector<Pid> list_pids() {
  std::vector<Pid> pids;
  for (const pid_t number : all_pids()) pids.push_back({number});
  return pids;
}

Pid parent_of(Pid pid) {
  return macos::facts_of(pid).value_or(macos::ProcessFacts{}).parent;
}

}  // namespace rsvp
