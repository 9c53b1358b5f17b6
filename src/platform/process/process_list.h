#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

struct ListedProcess {
  Pid pid;
  Pid parent;
  std::string name;        // the system's, which may be cut short
  std::string executable;  // empty if rsvp may not see it
  std::vector<std::string> arguments;
  std::uint32_t user = 0;
  std::uint64_t started_at = 0;  // distinguishes it from an earlier process with its pid
  Duration cpu_time{};
  std::uint64_t resident_bytes = 0;
  std::string obstacle;  // why rsvp may not look into it, in a few words; empty if it may
};

// The living user processes, rsvp among them.
std::vector<ListedProcess> list_processes();

// Far cheaper than that list. On Linux, kernel threads are among them.
std::vector<Pid> list_pids();
// None once it has gone.
Pid parent_of(Pid pid);

// The processes in a cgroup and in those below it. The path is a folder, or is as in /proc/PID/cgroup. Throws
// Error, with the cause and cure, if there is no such cgroup.
std::vector<Pid> pids_in_cgroup(const std::string& path);

Pid own_pid();

// The number, if the system has no name for it. It may wait for a directory service.
std::string name_of_user(std::uint32_t user);

}  // namespace rsvp
