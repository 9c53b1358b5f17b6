#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "base/address.h"
#include "platform/cpu.h"

namespace rsvp {

// What a call's entry and its end have in common, on whichever thread or fiber they are.
struct CallIdentity {
  Address slot;  // the stack pointer at its entry
  Address return_address;
  std::array<std::uint64_t, kCalleeSaved.size()> preserved{};

  static CallIdentity of(Address slot, Address return_address, const Registers& registers);
  bool operator==(const CallIdentity&) const = default;
};

// Pairs the entries of one function with its ends. A call that an exception or longjmp leaves finds no end.
class CallMatcher {
 public:
  struct Watched {
    bool exits = false;        // all of the function's returns and tail jumps
    bool return_site = false;  // where this call returns to
  };

  // It takes the place of an unfinished call in the same slot.
  void enter(const CallIdentity& call, Watched watched);
  void jump_out(const CallIdentity& call);
  // An exception was caught by the function whose calls now use this slot.
  void catch_at(Address slot);

  // These are true if they end a call.
  bool leave(const CallIdentity& call);
  bool reach_return_site(const CallIdentity& call);

  // After hits may have been missed.
  void clear() { open_.clear(); }

 private:
  struct OpenCall {
    CallIdentity identity;
    Watched watched;
    bool has_jumped_out = false;
  };

  OpenCall* find(const CallIdentity& call);

  std::unordered_map<std::uint64_t, OpenCall> open_;  // by slot
};

}  // namespace rsvp
