#include "platform/macos/mach/task.h"

#include "base/text.h"
#include "platform/clock.h"

namespace rsvp::macos {
namespace {

// Each refusal is logged, and may put a dialog on the screen.
constexpr int kMostAttemptsPerProgram = 4;
constexpr Duration kBackOffAfterRefusal = std::chrono::milliseconds(25);

}  // namespace

std::shared_ptr<const Port> Task::living_port() {
  auto port = last_port();
  if (int pid = 0; *port && pid_for_task(port->get(), &pid) == KERN_SUCCESS) return port;
  const std::scoped_lock lock(port_mutex_);
  if (port_ == port) ask_for_port();
  return port_;
}

void Task::ask_for_port() {
  if (*port_) port_ = std::make_shared<Port>();
  if (monotonic_now() < next_attempt_) return;
  const auto facts = facts_of(pid_);
  if (!facts || facts->is_exiting || awaits_launch(*facts) || exit_.has_exited()) return;
  if (std::string path = executable_of(pid_); path != path_) {
    path_ = std::move(path);
    refusals_ = 0;
  }
  Port port = refusals_ < kMostAttemptsPerProgram ? task_port_of(pid_) : Port();
  // If the process still lives, its pid cannot have led to another.
  if (port && !exit_.has_exited()) {
    port_ = std::make_shared<Port>(std::move(port));
    refusals_ = 0;
  } else {
    refusals_ = std::min(refusals_ + 1, kMostAttemptsPerProgram);
    next_attempt_ = monotonic_now() + kBackOffAfterRefusal;
  }
}

std::shared_ptr<const Port> Task::last_port() const {
  const std::scoped_lock lock(port_mutex_);
  return port_;
}

bool Task::is_refused() const {
  const std::scoped_lock lock(port_mutex_);
  return refusals_ == kMostAttemptsPerProgram;
}

std::string Task::program_name() const {
  const std::scoped_lock lock(port_mutex_);
  return std::string(file_name_of(path_));
}

std::vector<Tid> Task::list_threads() {
  const auto task = living_port();
  const std::scoped_lock lock(threads_mutex_);
  // A right that rsvp already holds comes under the same name again.
  std::unordered_map<mach_port_t, std::shared_ptr<const MachThread>> known;
  for (auto& [tid, thread] : std::exchange(threads_, {})) known[thread->port.get()] = thread;

  std::vector<Tid> tids;
  const ThreadPorts listed(*task);
  for (thread_act_t& name : listed.names()) {
    std::shared_ptr<const MachThread>& thread = known[name];
    if (const MachThreadId id = thread ? MachThreadId{} : id_of_thread(name))
      thread = std::make_shared<MachThread>(MachThread{Port(std::exchange(name, MACH_PORT_NULL)), id});
    if (!thread) continue;
    tids.push_back(tid_of(thread->id));
    threads_[tids.back()] = thread;
  }
  return tids;
}

std::shared_ptr<const MachThread> Task::thread(Tid tid) const {
  const std::scoped_lock lock(threads_mutex_);
  const auto found = threads_.find(tid);
  return found == threads_.end() ? nullptr : found->second;
}

}  // namespace rsvp::macos
