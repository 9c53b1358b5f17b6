#pragma once

#include <cstdint>

#include "platform/cpu.h"
#include "platform/linux/ptrace/stopped_call.h"

// What a stop does to the system call that a thread is in, and how much of that can be undone.
namespace rsvp {

// These fail with EINTR after any stop or signal, even without a handler, and have then done nothing.
bool fails_when_stopped(long call);
// Those of them that a thread typically sits in for long.
bool is_fragile_wait(long call);

// Whether a thread that is blocked in this call may have done part of a transfer, which a stop would cut
// short.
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
