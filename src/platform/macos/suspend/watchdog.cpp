#include "platform/macos/suspend/watchdog.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "platform/posix/extensions.h"

namespace rsvp::macos {
namespace {

// Another child of rsvp may have inherited the link before it was marked to close on exec.
constexpr int kParentCheckMilliseconds = 250;
constexpr int kDoubtMilliseconds = 300;

// The target may suspend its own threads, as a garbage collector does, but not for long.
bool stays_suspended(thread_act_t thread) {
  for (int waited = 0; waited < kDoubtMilliseconds; ++waited) {
    if (basic_info_of(thread).value_or(thread_basic_info{}).suspend_count == 0) return false;
    poll(nullptr, 0, 1);
  }
  return true;
}

// False if the task has gone.
bool resume_noted_thread(const Port& task, const Watchdog::Note& note) {
  const ThreadPorts threads(task);
  for (const thread_act_t thread : threads.names()) {
    if (id_of_thread(thread).value == note.thread && (note.is_surely_suspended || stays_suspended(thread)))
      thread_resume(thread);
  }
  return !threads.names().empty();
}

// In a fork of a process with threads, so it takes no lock and allocates nothing.
void guard(Pid target, Pid rsvp, int link, Watchdog::Note& note) {
  // It must survive signals that are sent to rsvp, to its job or to its name.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  setsid();
  posix::rename_own_process("guardian");
  dup2(link, STDIN_FILENO);
  posix::close_descriptors_from(STDIN_FILENO + 1);

  const Port task = task_port_of(target);  // a fork inherits no ports
  if (!task) return;
  note.is_ready = true;
  pollfd end{.fd = STDIN_FILENO, .events = POLLIN};
  while (poll(&end, 1, kParentCheckMilliseconds) <= 0 && getppid() == rsvp.value) continue;

  // After an exec it takes a new port. If the pid was reused instead, no thread there has the noted id.
  if (MachThreadId{note.thread} && !resume_noted_thread(task, note))
    resume_noted_thread(task_port_of(target), note);
}

}  // namespace

Watchdog::Watchdog(Pid target) {
  void* shared = mmap(nullptr, sizeof(Note), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return;
  note_ = new (shared) Note;
  auto [ours, theirs] = posix::socket_pair();
  const Pid rsvp{getpid()};
  const pid_t child = ours ? fork() : -1;
  if (child == 0) {
    guard(target, rsvp, theirs.get(), *note_);
    _exit(0);
  }
  if (child < 0) return;
  pid_ = {child};
  link_ = std::move(ours);
}

Watchdog::~Watchdog() {
  if (pid_) {
    kill(pid_.value, SIGKILL);
    posix::retrying([&] { return waitpid(pid_.value, nullptr, 0); });
  }
  if (note_ != nullptr) munmap(note_, sizeof(Note));
}

bool Watchdog::has_ended() const {
  pollfd end{.fd = link_.get(), .events = POLLIN};
  return !link_ || poll(&end, 1, 0) > 0;
}

}  // namespace rsvp::macos
