#include "platform/terminal/terminal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <tuple>

#include "base/error.h"
#include "platform/posix/extensions.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

// The alternate screen, no cursor, no wrapping, and marks around pasted text.
constexpr std::string_view kEnterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
// Its first escape ends any that was cut short. Clearing is for terminals that have no alternate screen.
constexpr std::string_view kLeaveScreen = "\x1b[0m\x1b[H\x1b[J\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
constexpr int kMostTerminalCells = 1000;  // each way

// What signal handlers need.
std::atomic<int> taken_terminal{-1};
termios modes_as_found{};
std::string_view leaving_bytes;
std::atomic<bool> terminal_was_disturbed{false};
std::atomic_flag terminal_is_in_use;

// A lock that a signal handler on any thread can take, since no handler runs on the thread that has it.
class TerminalLock {
 public:
  TerminalLock() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
    while (terminal_is_in_use.test_and_set()) poll(nullptr, 0, 1);
  }
  TerminalLock(const TerminalLock&) = delete;
  TerminalLock& operator=(const TerminalLock&) = delete;
  ~TerminalLock() {
    terminal_is_in_use.clear();
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t before_{};
};

bool belongs_to_another_job(int terminal) {
  const pid_t foreground = tcgetpgrp(terminal);
  return foreground > 0 && foreground != getpgrp();
}

void give_terminal_back() {
  const TerminalLock lock;
  const int terminal = taken_terminal.exchange(-1);
  if (terminal < 0) return;
  // A stuck terminal must not keep rsvp from ending.
  constexpr int kTimeoutMilliseconds = 2000;
  pollfd writable{.fd = terminal, .events = POLLOUT};
  for (std::string_view rest = leaving_bytes;
       !rest.empty() && posix::poll_terminals({&writable, 1}, kTimeoutMilliseconds) > 0;) {
    const ssize_t sent = write(terminal, rest.data(), rest.size());
    if (sent <= 0) break;
    rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  // Whoever has it by now has set it as they like.
  if (!belongs_to_another_job(terminal)) tcsetattr(terminal, TCSANOW, &modes_as_found);
}

// Ctrl-C and Ctrl-Z stay signals, so that they reach a launched program as they would without the view.
termios modes_for_keys(termios modes, Terminal::Use use) {
  // The program's own terminal translates Enter, or not.
  if (use == Terminal::Use::Program) modes.c_iflag &= ~static_cast<tcflag_t>(ICRNL);
  modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO | IEXTEN);
  modes.c_iflag &= ~static_cast<tcflag_t>(IXON);
  modes.c_cc[VMIN] = 1;
  modes.c_cc[VTIME] = 0;
  return modes;
}

// Reopened, since O_NONBLOCK would otherwise affect all processes that share standard output.
Descriptor open_own_terminal() {
  if (isatty(STDOUT_FILENO) != 1) throw Error("standard output is not a terminal");
  Descriptor device(open(posix::path_of_own_terminal().c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  if (!device) throw Error(fmt::format("cannot read keys from the terminal: {}", std::strerror(errno)));
  return device;
}

}  // namespace

// sudo then leads the terminal's session, and rsvp's job is its command and not that of a shell under it.
bool terminal_ends_with_rsvp() {
  const pid_t leader = getsid(0);
  const auto is_sessions = [&](int stream) { return tcgetsid(stream) == leader; };
  return std::ranges::any_of(std::array{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, is_sessions) &&
         posix::name_of_process({leader}) == "sudo" &&
         (getpgrp() == leader || posix::parent_of_process({getpgrp()}) == Pid{leader});
}

Terminal::Terminal() : device_(open_own_terminal()), waker_(posix::socket_pair()) {
  for (const Descriptor& end : waker_) fcntl(end.get(), F_SETFL, O_NONBLOCK);
}

Terminal::~Terminal() {
  give_back();
}

void Terminal::use_for(Use use) {
  give_back();
  use_ = use;
  take();
  terminal_was_disturbed = true;
}

void Terminal::give_back() const {
  give_terminal_back();
}

bool Terminal::is_in_background() const {
  return belongs_to_another_job(device_.get());
}

bool Terminal::is_ready() const {
  return taken_terminal >= 0 && unsent_.empty();
}

Terminal::Size Terminal::size() const {
  winsize size{};
  // A serial line does not know.
  if (ioctl(device_.get(), TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {80, 24};
  return {std::min<int>(size.ws_col, kMostTerminalCells), std::min<int>(size.ws_row, kMostTerminalCells)};
}

// Returns whether the screen has to be redrawn.
bool Terminal::take() {
  const bool was_disturbed = terminal_was_disturbed.exchange(false);
  if (is_in_background()) {
    give_back();
    return false;
  }
  if (taken_terminal >= 0 && !was_disturbed) return false;
  watch_terminal_signals(give_terminal_back, [] { terminal_was_disturbed = true; });
  const TerminalLock lock;
  if (JobStopDelay::stop_is_waiting()) return false;
  if (taken_terminal < 0) {
    if (tcgetattr(device_.get(), &modes_as_found) != 0) return false;
    unsent_ = use_ == Use::View ? kEnterScreen : "";
    leaving_bytes = use_ == Use::View ? kLeaveScreen : "";
    taken_terminal = device_.get();
  }
  // Also after a SIGSTOP, during which the shell has set its own.
  const termios modes = modes_for_keys(modes_as_found, use_);
  tcsetattr(device_.get(), TCSANOW, &modes);
  return true;
}

void Terminal::write(std::string_view bytes) {
  unsent_ += bytes;
  flush();
}

void Terminal::flush() {
  if (unsent_.empty()) return;
  const TerminalLock lock;
  if (taken_terminal < 0) return unsent_.clear();
  const ssize_t sent = ::write(device_.get(), unsent_.data(), unsent_.size());
  if (sent > 0) unsent_.erase(0, static_cast<std::size_t>(sent));
}

void Terminal::wake() const {
  std::ignore = ::write(waker_[1].get(), "!", 1);
}

Terminal::Input Terminal::wait(std::chrono::milliseconds timeout) {
  Input input{.needs_redraw = take()};
  flush();
  const auto wanted = static_cast<short>(taken_terminal < 0 ? 0 : POLLIN | (unsent_.empty() ? 0 : POLLOUT));
  std::array<pollfd, 2> sources{
      {{.fd = device_.get(), .events = wanted}, {.fd = waker_[0].get(), .events = POLLIN}}};
  posix::poll_terminals(sources, input.needs_redraw ? 0 : std::max(0, static_cast<int>(timeout.count())));
  if (std::array<char, 1024> wakes; sources[1].revents != 0)
    std::ignore = read(waker_[0].get(), wakes.data(), wakes.size());
  has_hung_up_ = (sources[0].revents & (POLLHUP | POLLERR)) != 0;
  if ((sources[0].revents & POLLIN) != 0) {
    // With signals blocked, a read from the background fails instead of stopping rsvp.
    const TerminalLock lock;
    std::array<char, 1024> keys{};
    const ssize_t count = taken_terminal < 0 ? 0 : read(device_.get(), keys.data(), keys.size());
    has_hung_up_ |= count == 0 && taken_terminal >= 0;  // macOS reports it in no other way
    input.keys.assign(keys.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  flush();
  return input;
}

}  // namespace rsvp
