#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "platform/process/process_list.h"

namespace rsvp {

class NoSuchName : public Error {
 public:
  NoSuchName(const std::string& text, std::string its_hint) : Error(text), hint(std::move(its_hint)) {}

  std::string hint;  // "; did you mean game?", or empty
};

// All but rsvp itself, and the sudo that started it.
std::vector<const ListedProcess*> others_than(Pid self, const std::vector<ListedProcess>& processes);

// The printable command line, or the process's name if it has none.
std::string command_line_of(const ListedProcess& process);

// Those that a name or path means, and that descend from none of the others.
std::vector<const ListedProcess*> all_called(const std::string& name,
                                             const std::vector<ListedProcess>& processes, Pid self);

// The process that a name or path means: the only one, or the one that all others descend from.
// Throws NoSuchName, or an Error that lists the matches.
Pid find_by_name(const std::string& name, const std::vector<ListedProcess>& processes, Pid self);

// A number is a pid.
bool is_pid(const std::string& pid_or_name);
Pid find_process(const std::string& pid_or_name);

// All that the command line names, with the cgroup's oldest ancestor last if there is a cgroup. Throws Error.
std::vector<Pid> find_targets(const std::vector<std::string>& pids_or_names, const std::string& cgroup);

}  // namespace rsvp
