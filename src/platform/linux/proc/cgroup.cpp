#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "platform/linux/proc/procfs.h"
#include "platform/process/process_list.h"

namespace rsvp {
namespace {

// False if the folder is no cgroup.
bool add_pids_in(const std::filesystem::path& folder, std::vector<Pid>& pids) {
  if (!procfs::open_file(folder / "cgroup.procs")) return false;
  const std::string text = procfs::read(folder / "cgroup.procs");
  for (std::string_view rest = text; !rest.empty();) {
    // A process outside rsvp's pid namespace is listed as 0.
    if (const std::uint64_t pid = procfs::to_number(procfs::take_until(rest, '\n')))
      pids.push_back(Pid::at(pid));
  }
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::error_code ignored; entry->is_directory(ignored)) add_pids_in(entry->path(), pids);
  }
  return true;
}

}  // namespace

std::vector<Pid> pids_in_cgroup(const std::string& path) {
  const std::string inner = path.starts_with("0::") ? path.substr(3) : path;
  std::vector<Pid> pids;
  for (const std::string& folder : {path, "/sys/fs/cgroup/" + inner, "/sys/fs/cgroup/unified/" + inner,
                                    "/sys/fs/cgroup/system.slice/" + inner}) {
    if (add_pids_in(folder, pids)) return pids;
  }
  throw Error(fmt::format("there is no cgroup {}: give a path as /proc/PID/cgroup or systemd-cgls shows it",
                          printable(path)));
}

}  // namespace rsvp
