#pragma once

#include <cstdint>
#include <optional>

#include "model/ids.h"

namespace rsvp {

using SignalBits = std::uint64_t;

constexpr SignalBits bit_of_signal(int signal) {
  return signal > 0 ? SignalBits{1} << (signal - 1) : 0;
}

// What signals can do to a thread that ptrace holds.
struct SignalState {
  static std::optional<SignalState> of(Tid tid);

  // Those whose handlers will run on this thread as soon as it goes on.
  SignalBits due() const { return pending & caught & ~blocked; }

  SignalBits caught = 0;
  SignalBits pending = 0;  // without the process's own that its main thread will take
  SignalBits blocked = 0;
  // Differs from `blocked` on the way out of a call that waits with a mask of its own.
  SignalBits blocked_outside_call = 0;
};

// Also cancels the kernel's plan to change the mask after such a call.
bool set_blocked_signals(Tid tid, SignalBits blocked);

}  // namespace rsvp
