#include "platform/linux/ptrace/stopped_call.h"

namespace rsvp {

void StoppedCall::find_call() {
  number_ = static_cast<long>(raw_.orig_rax);
  result_ = static_cast<long>(raw_.rax);
}

std::uint64_t StoppedCall::first_argument() const {
  return raw_.rdi;
}

// The kernel looks at the result after the stop. For these two it repeats the call, but for the first it
// fails it with EINTR if a signal handler runs.
StoppedCall::Outcome StoppedCall::repeat(Repeat when) {
  constexpr long kRestartUnlessHandled = -514;
  constexpr long kRestartAlways = -513;
  user_regs_struct changed = raw_;
  changed.rax = static_cast<std::uint64_t>(when == Repeat::Always ? kRestartAlways : kRestartUnlessHandled);
  write(changed);
  return Outcome::Repeats;
}

void StoppedCall::review_before_release() const {}

}  // namespace rsvp
