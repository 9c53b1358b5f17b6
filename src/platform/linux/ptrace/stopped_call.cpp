#include "platform/linux/ptrace/stopped_call.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "platform/linux/cpu_abi.h"

namespace rsvp {

std::optional<StoppedCall> StoppedCall::read(Tid tid, const StopOccasion& occasion) {
  StoppedCall call(tid, occasion);
  iovec view{&call.raw_, sizeof call.raw_};
  if (ptrace(PTRACE_GETREGSET, tid.value, NT_PRSTATUS, &view) != 0 || view.iov_len != sizeof call.raw_)
    return std::nullopt;
  call.find_call();
  return call;
}

Registers StoppedCall::registers() const {
  return registers_from(raw_);
}

std::uint64_t StoppedCall::later_argument(std::size_t index) const {
  return registers()[kSystemCallRegisters.at(index)];
}

void StoppedCall::write(user_regs_struct changed) const {
  iovec view{&changed, sizeof changed};
  ptrace(PTRACE_SETREGSET, tid_.value, NT_PRSTATUS, &view);
}

}  // namespace rsvp
