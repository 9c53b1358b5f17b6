#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "platform/macos/mach/ports.h"
#include "platform/macos/process/exit_watch.h"

namespace rsvp::macos {

struct MachThread {
  Port port;
  MachThreadId id;
};

// Mach's ids have 64 bits, and reach the 32nd only after billions of threads.
inline Tid tid_of(MachThreadId id) {
  return Tid::at(id.value % static_cast<std::uint64_t>(Tid::kNone));
}

// The ports of a process's task and threads, which it follows through an exec. Any thread may call it.
class Task {
 public:
  Task(Pid pid, const ExitWatch& exit) : pid_(pid), exit_(exit) {}

  // Never null, but the port is empty while there is none to be had. It is asked for anew if it has died.
  std::shared_ptr<const Port> living_port();
  // Asks the kernel nothing, so the port may have died.
  std::shared_ptr<const Port> last_port() const;
  // It has been asked for often enough to rule out an exec that is under way.
  bool is_refused() const;
  // The name of the file that it runs.
  std::string program_name() const;

  // The oldest first.
  std::vector<Tid> list_threads();
  // Null unless it was in the last list.
  std::shared_ptr<const MachThread> thread(Tid tid) const;

 private:
  void ask_for_port();

  Pid pid_;
  const ExitWatch& exit_;

  mutable std::mutex port_mutex_;
  std::shared_ptr<const Port> port_ = std::make_shared<Port>();
  std::string path_;
  int refusals_ = 0;  // under that path
  Timestamp next_attempt_;

  mutable std::mutex threads_mutex_;
  std::unordered_map<Tid, std::shared_ptr<const MachThread>> threads_;
};

}  // namespace rsvp::macos
