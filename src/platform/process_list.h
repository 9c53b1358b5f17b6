#pragma once

#include <string>
#include <vector>

#include "model/ids.h"

namespace rsvp {

struct ListedProcess {
  Pid pid;
  Pid parent;
  std::string name;        // the system's, which may be cut short
  std::string executable;  // empty if rsvp may not see it
  std::vector<std::string> arguments;
};

// The living user processes, rsvp among them.
std::vector<ListedProcess> list_processes();

Pid own_pid();

}  // namespace rsvp
