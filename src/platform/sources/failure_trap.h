#pragma once

#include <algorithm>
#include <array>
#include <csignal>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "platform/cpu.h"
#include "platform/process/process.h"
#include "platform/sources/budget.h"

namespace rsvp {

struct TrappedStack {
  Timestamp time;
  Tid tid;
  int signal = 0;  // none for a page fault
  bool is_handled = false;
  Registers registers;
  std::vector<std::byte> bytes;
  bool may_precede_a_loss = false;  // of page faults that later ones have overwritten
  ScriptStack script;
};

// For where there is no KernelTracer: has the kernel keep the stacks of a process's last few page faults, to
// be read once it is dead. Neither its signals nor its core dump are touched.
class FailureTrap {
 public:
  // Null where the kernel or the limits allow none.
  static std::unique_ptr<FailureTrap> start(const Process& process, const Budget& budget, bool start_at_exec);
  virtual ~FailureTrap() = default;

  virtual void set_enabled(bool enabled) = 0;
  // The target's page faults so far; or nothing, at next to no cost, if none was trapped since the last call.
  virtual std::optional<std::uint64_t> count_page_faults() = 0;
  // The newest first.
  virtual std::vector<TrappedStack> read() = 0;
};

// The signals that a thread causes itself.
inline constexpr std::array kFailureSignals{SIGILL,  SIGTRAP, SIGABRT, SIGBUS, SIGFPE,
                                            SIGSEGV, SIGSYS,  SIGXCPU, SIGXFSZ};

inline bool is_failure_signal(int signal) {
  return std::ranges::count(kFailureSignals, signal) > 0;
}
inline bool comes_of_a_page_fault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS;
}
// The way into abort() often touches new pages of code.
inline bool is_abort_signal(int signal) {
  return signal == SIGABRT;
}
// False from the moment that it begins to dump core or give up its memory.
bool is_alive_and_not_dumping(const Process& process);

}  // namespace rsvp
