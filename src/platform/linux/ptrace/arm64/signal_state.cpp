#include "platform/linux/ptrace/arm64/signal_state.h"

#include <fmt/core.h>
#include <sys/ptrace.h>

#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

std::string status_of_thread(std::uint64_t tid) {
  return procfs::read(fmt::format("/proc/{}/status", tid));
}

SignalBits signals_in(std::string_view status, std::string_view key) {
  return procfs::to_number(procfs::field(status, key), 16);
}

// The kernel offers a signal for the whole process to the main thread first.
SignalBits left_by_main_thread(Tid tid, std::string_view status) {
  const SignalBits shared = signals_in(status, "ShdPnd");
  const std::uint64_t main_thread = procfs::to_number(procfs::field(status, "Tgid"));
  if (shared == 0 || main_thread == static_cast<std::uint64_t>(tid.value)) return shared;
  const std::string main_status = status_of_thread(main_thread);
  const bool has_ended = procfs::field(main_status, "State").starts_with('Z');
  return has_ended ? shared : shared & signals_in(main_status, "SigBlk");
}

}  // namespace

std::optional<SignalState> SignalState::of(Tid tid) {
  const std::string status = status_of_thread(tid.value);
  SignalBits outside_call = 0;
  if (status.empty() || ptrace(PTRACE_GETSIGMASK, tid.value, sizeof outside_call, &outside_call) != 0)
    return std::nullopt;
  return SignalState{.caught = signals_in(status, "SigCgt"),
                     .pending = signals_in(status, "SigPnd") | left_by_main_thread(tid, status),
                     .blocked = signals_in(status, "SigBlk"),
                     .blocked_outside_call = outside_call};
}

bool set_blocked_signals(Tid tid, SignalBits blocked) {
  return ptrace(PTRACE_SETSIGMASK, tid.value, sizeof blocked, &blocked) == 0;
}

}  // namespace rsvp
