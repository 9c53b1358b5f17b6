#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/ids.h"
#include "platform/descriptor.h"
#include "platform/invoking_user.h"

namespace rsvp::posix {

struct Execution {
  std::string path;
  std::vector<std::string> arguments;
  std::optional<InvokingUser> user;
  std::array<int, 3> streams{-1, -1, -1};  // what replaces each standard stream, if anything does
  std::vector<std::string> variables;      // as NAME=value; each is added, or replaces the one of its name
};

// Returns the child and a channel to it. The child execs after let_exec(), and writes to the channel only if
// that fails. Throws Error.
std::pair<Pid, Descriptor> fork_waiting(Execution execution);
void let_exec(const Descriptor& channel);
// Returns an errno value, or 0 once the exec has happened.
int wait_for_exec(const Descriptor& channel);

}  // namespace rsvp::posix
