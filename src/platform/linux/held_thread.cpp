#include "platform/linux/held_thread.h"

#include <elf.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <utility>

#include "platform/linux/interrupted_calls.h"
#include "platform/linux/x86_64.h"
#include "platform/own_thread.h"

namespace rsvp {

bool HeldThread::release() {
  return !std::exchange(is_held_, false) ||
         ptrace(PTRACE_DETACH, tid_.value, nullptr, static_cast<long>(takes_signal_ ? signal_ : 0)) == 0;
}

std::optional<Suspender::Stop> HeldThread::read_and_repair() const {
  user_regs_struct raw{};
  iovec view{&raw, sizeof raw};
  if (ptrace(PTRACE_GETREGSET, tid_.value, NT_PRSTATUS, &view) != 0 || view.iov_len != sizeof raw)
    return std::nullopt;

  // Job control does the same to a call without rsvp.
  const bool job_control =
      signal_ == SIGSTOP || signal_ == SIGTSTP || signal_ == SIGTTIN || signal_ == SIGTTOU;
  const CallDamage damage = job_control ? CallDamage::None : repair_call(tid_, raw);
  if (damage == CallDamage::Repaired || damage == CallDamage::Restarted)
    ptrace(PTRACE_SETREGSET, tid_.value, NT_PRSTATUS, &view);
  return Suspender::Stop{
      .registers = registers_from(raw),
      .in_system_call = system_call_in(raw) >= 0,
      .broke_off_transfer = damage == CallDamage::Restarted || damage == CallDamage::CutShort};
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
  siginfo_t news{};
  const bool has_news = waitid(P_PID, static_cast<id_t>(tid.value), &news, kPeek) == 0 && news.si_pid != 0;
  return has_news ? std::optional(news) : std::nullopt;
}

bool is_stop(const siginfo_t& news) {
  return news.si_code == CLD_TRAPPED || news.si_code == CLD_STOPPED;
}

void acknowledge_death(Tid tid) {
  siginfo_t news{};
  waitid(P_PID, static_cast<id_t>(tid.value), &news, WEXITED | WNOHANG | __WALL);
}

}  // namespace rsvp
