#pragma once

#include <sys/user.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "model/ids.h"
#include "platform/cpu.h"

namespace rsvp {

struct StopOccasion {
  int signal = 0;                         // the one that the thread is about to take
  std::optional<Registers> seen_waiting;  // if it was found blocked in a call just before
};

// A thread that ptrace has stopped, and the system call that it is on its way out of, if any.
class StoppedCall {
 public:
  // Empty for 32-bit code, and if it was killed meanwhile.
  static std::optional<StoppedCall> read(Tid tid, const StopOccasion& occasion = {});

  Tid tid() const { return tid_; }
  // As they were at the stop.
  Registers registers() const;
  // Negative outside a call.
  long number() const { return number_; }
  long result() const { return result_; }
  // From index 1 on.
  std::uint64_t later_argument(std::size_t index) const;

  // Each CPU's folder defines the rest.

  // All ones if it cannot be found out.
  std::uint64_t first_argument() const;

  enum class Repeat : std::uint8_t { UnlessHandled, Always };  // by a signal handler
  enum class Outcome : std::uint8_t { Repeats, EndedBySignal, Unsafe };
  // Has the thread make the call again when it goes on, even if rsvp is killed first.
  Outcome repeat(Repeat when);
  void review_before_release() const;

 private:
  StoppedCall(Tid tid, const StopOccasion& occasion) : tid_(tid), occasion_(occasion) {}
  void find_call();
  void write(user_regs_struct changed) const;

  Tid tid_;
  StopOccasion occasion_;
  user_regs_struct raw_{};
  long number_ = -1;
  long result_ = 0;
  std::optional<std::uint64_t> signals_that_end_wait_;  // where rsvp has to end the wait itself
};

}  // namespace rsvp
