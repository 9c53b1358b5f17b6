#include "arm64/kernel/waiter.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "platform/linux/proc/procfs.h"
#include "system/support/child.h"

namespace rsvp::test {
namespace {

volatile std::sig_atomic_t handler_has_run = 0;
int readable_socket = -1;

// What it leaves in x0 is what the kernel afterwards takes for the wait's first argument.
void leave_other_descriptor(int /*signal*/) {
  handler_has_run = 1;
  asm volatile("mov x0, %0" : : "r"(static_cast<long>(readable_socket)) : "x0");
}

void install_handler(Handler handler) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  send(ends[1], "x", 1, 0);
  readable_socket = ends[0];
  static std::array<char, 1U << 16U> room;
  const stack_t alternate{.ss_sp = room.data(), .ss_size = room.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_handler = leave_other_descriptor;
  action.sa_flags = handler == Handler::OnAlternateStack ? SA_ONSTACK : 0;
  sigaction(SIGUSR1, &action, nullptr);
}

long make_wait(FragileWait wait, int socket) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGUSR2);
  sigset_t outside = awaited;
  if (wait == FragileWait::EpollWithMask) sigaddset(&outside, SIGUSR1);
  sigprocmask(SIG_SETMASK, &outside, nullptr);
  if (wait == FragileWait::ForSignal) return sigwaitinfo(&awaited, nullptr);

  epoll_event event{.events = EPOLLIN};
  if (wait == FragileWait::SocketWithTimeout) {
    const timeval an_hour{.tv_sec = 3600};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &an_hour, sizeof an_hour);
    return recv(socket, &event, 1, 0);
  }
  const int poller = epoll_create1(0);
  epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event);
  return epoll_pwait(poller, &event, 1, -1, wait == FragileWait::EpollWithMask ? &awaited : nullptr);
}

Ending ending_of(long result) {
  if (result > 0) return handler_has_run != 0 ? Ending::ByEventAfterHandler : Ending::ByEvent;
  if (result == 0 || errno != EINTR) return Ending::Otherwise;
  return handler_has_run != 0 ? Ending::ByHandler : Ending::InterruptedForNothing;
}

}  // namespace

Waiter::Waiter(FragileWait wait, Handler handler) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  sockets_ = {Descriptor(ends[0]), Descriptor(ends[1])};
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ == 0) {
    if (handler != Handler::None) install_handler(handler);
    _exit(static_cast<int>(ending_of(make_wait(wait, ends[0]))));
  }
  EXPECT_TRUE(eventually([this] { return is_blocked_or_over(); }));
}

Waiter::~Waiter() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

Ending Waiter::finish() {
  EXPECT_TRUE(eventually([this] { return is_blocked_or_over(); }));
  send(sockets_[1].get(), "x", 1, 0);
  kill(pid_, SIGUSR2);
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFEXITED(status) ? static_cast<Ending>(WEXITSTATUS(status)) : Ending::Otherwise;
}

bool Waiter::is_blocked_or_over() const {
  const std::string status = procfs::read(fmt::format("/proc/{}/status", pid_));
  const std::string_view state = procfs::field(status, "State");
  return state.starts_with('S') || state.starts_with('Z');
}

}  // namespace rsvp::test
