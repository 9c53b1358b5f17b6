#include "platform/process_list.h"

#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

#include "platform/linux/procfs.h"

namespace rsvp {

std::vector<ListedProcess> list_processes() {
  std::vector<ListedProcess> processes;
  for (const int pid : procfs::numbered_entries("/proc")) {
    const Descriptor directory = procfs::open_directory(fmt::format("/proc/{}", pid));
    const auto stat = procfs::parse_stat(procfs::read("stat", directory.get()));
    if (!stat || stat->is_kernel_thread) continue;
    const Descriptor thread = procfs::open_living_thread(directory);
    if (!thread) continue;

    ListedProcess& process = processes.emplace_back(ListedProcess{Pid{pid}, stat->parent, stat->name});
    process.executable = procfs::without_deleted_mark(procfs::read_link("exe", thread.get()));
    std::istringstream command_line(procfs::read("cmdline", thread.get()));
    for (std::string argument; std::getline(command_line, argument, '\0');)
      process.arguments.push_back(argument);
  }
  return processes;
}

Pid own_pid() {
  return {getpid()};
}

}  // namespace rsvp
