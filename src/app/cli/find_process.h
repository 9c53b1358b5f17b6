#pragma once

#include <string>
#include <vector>

#include "platform/process/process_list.h"

namespace rsvp {

// All but rsvp itself, and the sudo that started it.
std::vector<const ListedProcess*> others_than(Pid self, const std::vector<ListedProcess>& processes);

// The printable command line, or the process's name if it has none.
std::string command_line_of(const ListedProcess& process);

// The process that a name or path means: the only one, or the one that all others descend from.
// Throws Error, listing the matches or suggesting near names.
Pid find_by_name(const std::string& name, const std::vector<ListedProcess>& processes, Pid self);

// A number is a pid.
Pid find_process(const std::string& pid_or_name);

// All that the command line names, with the cgroup's oldest ancestor last if there is a cgroup. Throws Error.
std::vector<Pid> find_targets(const std::vector<std::string>& pids_or_names, const std::string& cgroup);

}  // namespace rsvp
