#pragma once

#include <cstdint>

#include "platform/cpu.h"
#include "platform/linux/ptrace/stopped_call.h"

// To the kernel a ptrace stop is a signal, so it ends the system call that the thread is in. The kernel
// restarts most calls itself. For the others, repair_call() decides from the result at the stop:
//
//   result                                            action         CallDamage
//   EINTR, from a call that fails_when_stopped()      repeat         Repaired, or Failed if that is unsafe
//   short, from getrandom, /dev/zero or /dev/*random  repeat         Restarted, or CutShort if it cannot be
//   short, from a blocking write or MSG_WAITALL read  none possible  CutShort
//
// A wait that a signal handler would have ended anyway still fails. A repeated wait starts its whole timeout
// again, so repair is the last resort: the sampler avoids stopping blocked threads.
namespace rsvp {

// These fail with EINTR after any stop or signal, even without a handler, and have then done nothing.
bool fails_when_stopped(long call);
// Those of them that a thread typically sits in for long.
bool is_fragile_wait(long call);

// Whether a thread blocked in this call may have done part of a transfer, which a stop would cut short.
bool may_be_partly_done(long call, const Registers& arguments);

enum class CallDamage : std::uint8_t {
  None,
  Repaired,   // the registers have been changed, so that the kernel repeats the call
  Restarted,  // the same, but the call loses the work it had done
  CutShort,   // it returns a short count, which cannot be undone
  Failed,     // it returns EINTR, because repeating it would not be safe
};

// For a thread that is held on its way out of a call.
CallDamage repair_call(StoppedCall& call);

}  // namespace rsvp
