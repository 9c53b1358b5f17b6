#include "platform/process/process_list.h"

#include <fmt/core.h>
#include <linux/capability.h>
#include <unistd.h>

#include <cerrno>

#include "platform/linux/proc/procfs.h"

namespace rsvp {

namespace {

std::string obstacle_to(const ListedProcess& process) {
  if (procfs::has_own_capability(CAP_SYS_PTRACE)) return "shielded from root";
  if (geteuid() == 0) return "needs CAP_SYS_PTRACE";
  return process.user == getuid() ? "privileged: needs sudo" : "not yours: needs sudo";
}

}  // namespace

std::vector<ListedProcess> list_processes() {
  std::vector<ListedProcess> processes;
  for (const int pid : procfs::numbered_entries("/proc")) {
    const Descriptor directory = procfs::open_directory(fmt::format("/proc/{}", pid));
    const auto stat = procfs::parse_stat(procfs::read("stat", directory.get()));
    if (!stat || stat->is_kernel_thread) continue;
    const Descriptor thread = procfs::open_living_thread(directory);
    if (!thread) continue;

    ListedProcess& process = processes.emplace_back(ListedProcess{Pid{pid}, stat->parent, stat->name});
    const std::string status = procfs::read("status", thread.get());
    const auto first_number = [&](std::string_view key) {
      std::string_view words = procfs::field(status, key);
      return procfs::to_number(take_word(words));
    };
    process.user = static_cast<std::uint32_t>(first_number("Uid"));
    process.resident_bytes = first_number("VmRSS") * 1024;
    process.started_at = stat->started_at_tick;
    process.cpu_time = stat->user_time + stat->system_time;
    // The kernel guards this link as it guards the process's memory.
    process.executable = procfs::without_deleted_mark(procfs::read_link("exe", thread.get()));
    if (process.executable.empty() && (errno == EACCES || errno == EPERM))
      process.obstacle = obstacle_to(process);
    process.arguments = procfs::parse_arguments(procfs::read("cmdline", thread.get()));
  }
  return processes;
}

std::vector<Pid> list_pids() {
  std::vector<Pid> pids;
  for (const int pid : procfs::numbered_entries("/proc")) pids.push_back({pid});
  return pids;
}

Pid parent_of(Pid pid) {
  const auto stat = procfs::parse_stat(procfs::read(fmt::format("/proc/{}/stat", pid.value)));
  return stat ? stat->parent : Pid{};
}

}  // namespace rsvp
