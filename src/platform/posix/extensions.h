#pragma once

#include <poll.h>
#include <sys/types.h>

#include <array>
#include <cerrno>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/ids.h"
#include "platform/descriptor.h"

// What the shared code needs beyond POSIX. Each system has its own posix_extensions.cpp.
namespace rsvp::posix {

template <class Call>
auto retrying(Call call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

// Streams that close on exec. Both are empty on failure, with errno set.
std::array<Descriptor, 2> socket_pair();
// Returns an errno value, or 0.
int reserve_space(const Descriptor& file, off_t bytes);

// The path by which standard output's terminal can be opened anew.
std::string path_of_own_terminal();
Descriptor open_other_end(const Descriptor& pseudo_terminal, int flags);
std::string path_of_own_program();
// The system's name for it, which may be cut short. Empty if there is no such process.
std::string name_of_process(Pid pid);
Pid parent_of_process(Pid pid);
std::vector<gid_t> groups_of(const char* user, gid_t first);

// Calls `let_exec`, and where the system allows, `when_loaded` as LaunchedProgram::start() describes it.
void hold_when_loaded(Pid child, const std::string& path, const std::function<void()>& let_exec,
                      const std::function<void()>& when_loaded);
void allow_profiling_by(Pid child);

// These three are async-signal-safe.
int poll_terminals(std::span<pollfd> sources, int milliseconds);
void close_descriptors_from(int first);
// For a fork of rsvp, so that a kill by name misses it. The name may be cut short.
void rename_own_process(const char* name);

}  // namespace rsvp::posix
