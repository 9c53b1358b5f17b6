#include "platform/process/process_list.h"

#include <sys/sysctl.h>

#include <array>
#include <cstring>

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

// The answer is their count, the executable's path with padding, the arguments, and the environment.
std::vector<std::string> arguments_of(Pid pid) {
  std::array<int, 3> question{CTL_KERN, KERN_PROCARGS2, pid.value};
  std::size_t size = 0;
  if (sysctl(question.data(), question.size(), nullptr, &size, nullptr, 0) != 0) return {};
  std::string answer(size + sizeof(int), '\0');
  size = answer.size();
  int count = 0;
  if (sysctl(question.data(), question.size(), answer.data(), &size, nullptr, 0) != 0 || size < sizeof count)
    return {};
  answer.resize(size);
  std::memcpy(&count, answer.data(), sizeof count);

  std::vector<std::string> arguments;
  for (std::size_t at = answer.find_first_not_of('\0', answer.find('\0', sizeof count));
       at < answer.size() && std::ssize(arguments) < count; at += arguments.back().size() + 1)
    arguments.emplace_back(&answer[at]);
  return arguments;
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
                         .arguments = arguments_of(pid),
                         .user = facts->user,
                         .started_at = facts->started_at,
                         .cpu_time = macos::duration_of_ticks(usage.ri_user_time + usage.ri_system_time),
                         .resident_bytes = usage.ri_resident_size,
                         .obstacle = facts->is_translated ? "runs under Rosetta" : obstacle_to(pid, *facts)});
  }
  return processes;
}

}  // namespace rsvp
