#include "platform/linux/ptrace/tracee.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <unistd.h>

#include <utility>

#include "platform/linux/ptrace/interrupted_calls.h"
#include "platform/system.h"

namespace rsvp {

bool Tracee::release() {
  if (!std::exchange(is_held_, false)) return true;
  if (call_) call_->review_before_release();
  return ptrace(PTRACE_DETACH, tid_.value, nullptr, static_cast<long>(takes_signal_ ? signal_ : 0)) == 0;
}

std::optional<Suspender::Stop> Tracee::read_and_repair(const std::optional<Registers>& seen_waiting) {
  call_ = StoppedCall::read(tid_, {takes_signal_ ? signal_ : 0, seen_waiting});
  if (!call_) return std::nullopt;

  // Job control does the same to a call without rsvp.
  const bool job_control =
      signal_ == SIGSTOP || signal_ == SIGTSTP || signal_ == SIGTTIN || signal_ == SIGTTOU;
  const CallDamage damage = job_control ? CallDamage::None : repair_call(*call_);
  return Suspender::Stop{.registers = call_->registers(),
                         .in_system_call = call_->number() >= 0,
                         .broke_off_transfer = damage != CallDamage::None && damage != CallDamage::Repaired};
}

void prepare_to_trace(const char* thread_name) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  name_own_thread(thread_name);
  prctl(PR_SET_TIMERSLACK, 1);
  wake_own_thread_promptly();
  setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), -20);
}

std::optional<siginfo_t> peek_at(Tid tid) {
  siginfo_t status{};
  const bool has_status =
      waitid(P_PID, static_cast<id_t>(tid.value), &status, kPeek) == 0 && status.si_pid != 0;
  return has_status ? std::optional(status) : std::nullopt;
}

bool is_stop(const siginfo_t& status) {
  return status.si_code == CLD_TRAPPED || status.si_code == CLD_STOPPED;
}

void acknowledge_death(Tid tid) {
  siginfo_t status{};
  waitid(P_PID, static_cast<id_t>(tid.value), &status, WEXITED | WNOHANG | __WALL);
}

}  // namespace rsvp
