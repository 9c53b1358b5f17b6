#include "platform/macos/process/exit_watch.h"

#include <poll.h>
#include <sys/event.h>
#include <sys/wait.h>

#include <array>
#include <string_view>

namespace rsvp::macos {
namespace {

bool listen_for_exit(const Descriptor& queue, Pid pid, std::uint32_t notes) {
  const struct kevent wish{.ident = static_cast<std::uintptr_t>(pid.value),
                           .filter = EVFILT_PROC,
                           .flags = EV_ADD,
                           .fflags = notes};
  return kevent(queue.get(), &wish, 1, nullptr, 0, nullptr) == 0;
}

ExitStatus exit_status_in(int wait_status) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"HUP", "INT",  "QUIT", "ILL",    "TRAP", "ABRT",  "EMT",  "FPE",  "KILL", "BUS",  "SEGV",
       "SYS", "PIPE", "ALRM", "TERM",   "URG",  "STOP",  "TSTP", "CONT", "CHLD", "TTIN", "TTOU",
       "IO",  "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "INFO", "USR1", "USR2"});
  if (WIFEXITED(wait_status)) return {.code = WEXITSTATUS(wait_status)};
  const int signal = WTERMSIG(wait_status);
  return {
      .signal = signal,
      .signal_name = signal <= std::ssize(kNames) ? "SIG" + std::string(kNames.at(signal - 1)) : "unknown"};
}

}  // namespace

ExitWatch::ExitWatch(Pid pid, const ProcessFacts& facts)
    : pid_(pid), started_at_(facts.started_at), queue_(kqueue()) {
  // The status is only for those who may signal the process.
  const bool listens =
      listen_for_exit(queue_, pid, NOTE_EXIT | NOTE_EXITSTATUS) || listen_for_exit(queue_, pid, NOTE_EXIT);
  if (!listens || !own_facts()) queue_ = {};
}

std::optional<ProcessFacts> ExitWatch::own_facts() const {
  auto facts = facts_of(pid_);
  return facts && facts->started_at == started_at_ ? std::move(facts) : std::nullopt;
}

bool ExitWatch::has_exited() const {
  if (!queue_) return own_facts().value_or(ProcessFacts{.is_exiting = true}).is_exiting;
  const std::scoped_lock lock(mutex_);
  pollfd exit{.fd = queue_.get(), .events = POLLIN};
  return status_ || poll(&exit, 1, 0) > 0;
}

bool ExitWatch::owns_pid() const {
  return !has_exited() || own_facts();
}

ExitStatus ExitWatch::status() const {
  const std::scoped_lock lock(mutex_);
  const timespec at_once{};
  if (struct kevent status{}; queue_ && kevent(queue_.get(), nullptr, 0, &status, 1, &at_once) == 1)
    status_ =
        (status.fflags & NOTE_EXITSTATUS) != 0 ? exit_status_in(static_cast<int>(status.data)) : ExitStatus{};
  return status_.value_or(ExitStatus{});
}

}  // namespace rsvp::macos
