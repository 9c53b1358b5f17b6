#include "platform/signals.h"

#include <poll.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "platform/clock.h"

namespace rsvp {
namespace {

constexpr std::array kTakenSignals{SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCHLD, SIGPIPE, SIGXFSZ};

std::array<struct sigaction, kTakenSignals.size()> inherited_actions;
sigset_t inherited_mask;
bool signals_taken = false;

std::atomic<Duration::rep> interrupted_at{0};
std::atomic<bool> got_sigterm{false};
std::atomic<bool> got_user_signal{false};
std::atomic<int> job_stop_delays{0};
std::atomic<bool> job_stop_waiting{false};

std::atomic<void (*)()> leaving_hook{[] {}};
std::atomic<void (*)()> change_hook{[] {}};

void set_handler(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  sigaction(signal, &action, nullptr);
}

void leave_by(int signal) {
  leaving_hook.load()();
  set_handler(signal, SIG_DFL);
  // ThreadSanitizer blocks all signals in a handler, whatever its flags.
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, signal);
  pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
  std::raise(signal);
}

void on_interrupt(int signal) {
  // sudo and timeout pass a signal on, so one keystroke can arrive twice.
  constexpr Duration kDuplicateWindow = std::chrono::seconds(2);
  const Duration now = monotonic_now().time_since_epoch();
  if (signal == SIGTERM) got_sigterm = true;
  Duration::rep first = 0;
  if (interrupted_at.compare_exchange_strong(first, now.count()) || now - Duration(first) < kDuplicateWindow)
    return;
  leave_by(signal);
}

void on_job_stop(int signal) {
  constexpr int kMaxWaitMilliseconds = 1000;
  const int error = errno;
  job_stop_waiting = true;
  for (int waited = 0; job_stop_delays > 0 && waited < kMaxWaitMilliseconds; ++waited) poll(nullptr, 0, 1);
  leave_by(signal);
  set_handler(signal, on_job_stop);
  job_stop_waiting = false;
  errno = error;
}

}  // namespace

void take_over_signals() {
  for (std::size_t i = 0; i < kTakenSignals.size(); ++i)
    sigaction(kTakenSignals[i], nullptr, &inherited_actions[i]);
  signals_taken = true;

  set_handler(SIGINT, on_interrupt);
  set_handler(SIGTERM, on_interrupt);
  // Under nohup, SIGHUP stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) set_handler(SIGHUP, on_interrupt);
  set_handler(SIGTSTP, on_job_stop);
  // A failed write is reported where it happens.
  set_handler(SIGPIPE, SIG_IGN);
  set_handler(SIGXFSZ, SIG_IGN);

  // The thread that suspends the target's threads waits for SIGCHLD, which no other thread may swallow.
  set_handler(SIGCHLD, SIG_DFL);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGCHLD);
  pthread_sigmask(SIG_SETMASK, &blocked, &inherited_mask);
}

bool interrupt_requested() {
  return interrupted_at != 0;
}

bool termination_requested() {
  return got_sigterm;
}

void take_over_user_signal() {
  set_handler(SIGUSR1, [](int) { got_user_signal = true; });
}

bool take_user_signal() {
  return got_user_signal.exchange(false);
}

InterruptsIgnored::InterruptsIgnored() {
  set_handler(SIGINT, [](int) {});
}

InterruptsIgnored::~InterruptsIgnored() {
  set_handler(SIGINT, on_interrupt);
}

void watch_terminal_signals(void (*before_leaving)(), void (*after_change)()) {
  leaving_hook = before_leaving;
  change_hook = after_change;
  for (const int signal : {SIGWINCH, SIGCONT}) set_handler(signal, [](int) { change_hook.load()(); });
  // One that is ignored, or that a sanitizer handles, stays so.
  for (const int signal : {SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS, SIGUSR1,
                           SIGUSR2, SIGALRM, SIGXCPU}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
      set_handler(signal, leave_by);
  }
}

void restore_inherited_signals() {
  if (!signals_taken) return;
  for (std::size_t i = 0; i < kTakenSignals.size(); ++i)
    sigaction(kTakenSignals[i], &inherited_actions[i], nullptr);
  pthread_sigmask(SIG_SETMASK, &inherited_mask, nullptr);
}

JobStopDelay::JobStopDelay() {
  ++job_stop_delays;
}

JobStopDelay::~JobStopDelay() {
  --job_stop_delays;
}

bool JobStopDelay::stop_is_waiting() {
  return job_stop_waiting;
}

}  // namespace rsvp
