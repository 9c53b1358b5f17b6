#pragma once

#include <ctime>
#include <mutex>

#include "platform/process/process.h"

namespace rsvp {

struct Process::Handles {
  Pid pid;
  Descriptor directory;  // /proc/PID
  Descriptor tasks;      // /proc/PID/task
  Descriptor pidfd;      // absent before Linux 5.3
  std::optional<clockid_t> cpu_clock;
  mutable std::once_flag yama_is_asked;
  mutable bool yama_refuses = false;
  std::mutex tree_mutex;
  std::string tree_identity;
  FileTree tree;
  FileTree::User user;
};

}  // namespace rsvp
