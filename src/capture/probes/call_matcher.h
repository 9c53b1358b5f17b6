#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "base/address.h"
#include "platform/cpu.h"

namespace rsvp {

// What is the same at a call's entry and at its end. It has no thread, since a fiber can change threads.
struct CallIdentity {
  Address slot;  // the stack pointer at its entry
  Address return_address;
  std::array<std::uint64_t, kCalleeSaved.size()> preserved{};

  static CallIdentity of(Address slot, Address return_address, const Registers& registers);
  bool operator==(const CallIdentity&) const = default;
};

// Pairs the entries of one function with its ends, from probe hits alone. The return address is never
// rewritten, so an end is seen in one of three places:
//
//   caller:    call f ---+                       +--> return site   reach_return_site()
//   f:                 entry --+--> ret ---------+                  enter(), leave()
//                              +--> jmp g        |                  jump_out(), for a tail call
//   g:                                  ... ret -+                  leave_callee()
//
// Open calls are keyed by their slot, which keeps recursion, threads and fibers apart. A slot is reused by
// later calls, so an end must also match the return address and the callee-saved registers. A call that is
// left by an exception or longjmp never ends.
class CallMatcher {
 public:
  struct Watched {
    bool exits = false;        // all of the function's returns and tail jumps
    bool return_site = false;  // where this call returns to
    bool callees = false;      // all the returns of the functions that it jumps to
  };

  // Replaces any unfinished call in the same slot.
  void enter(const CallIdentity& call, Watched watched);
  // False if it is no open call. `watched` is as of now, since only now can the call end elsewhere.
  bool jump_out(const CallIdentity& call, Watched watched);
  // An exception was caught by the function whose calls now use this slot.
  void catch_at(Address slot);

  // These are true if they end a call.
  bool leave(const CallIdentity& call);
  bool leave_callee(const CallIdentity& call);
  bool reach_return_site(const CallIdentity& call);

  // After hits may have been missed.
  void clear() { open_.clear(); }
  // These places are no longer watched, so a later hit there may be another call's. True if that leaves a
  // tail call whose end cannot be seen.
  bool lose_return_site(Address address);
  bool lose_callees();
  bool follows_tail_calls() const { return count_followed() > 0; }

 private:
  struct OpenCall {
    CallIdentity identity;
    Watched watched;
    bool has_jumped_out = false;

    bool is_followed() const { return has_jumped_out && (watched.return_site || watched.callees); }
  };

  OpenCall* find(const CallIdentity& call);
  std::ptrdiff_t count_followed() const;

  std::unordered_map<std::uint64_t, OpenCall> open_;  // by slot
};

}  // namespace rsvp
