#pragma once

#include <array>
#include <cstdint>

// The CPU of the targets, which is the one that rsvp runs on. A test program may define RSVP_CPU_ARM64 in all
// of its sources to get arm64's definitions instead. Each CPU's header defines:
//
//   Register             the general registers in DWARF's numbering, with a bit each in RegisterBits
//   kLinkRegister        where a call leaves the return address; empty if it pushes it
//   kBytesPushedByCall   how far a call moves the stack pointer
//   kCalleeSaved         what a function hands back as it found it, the frame pointer first
//   kArgumentRegisters   where a function finds its first integer arguments
//   kSignalContextRegisters  the order in which Linux saves them for a signal handler
//   without_signature()  a return address, as found in a register or on a stack, made an address
#if defined(RSVP_CPU_ARM64) || defined(__aarch64__)
#include "platform/arm64/cpu.h"
#elif defined(__x86_64__)
#include "platform/x86_64/cpu.h"
#else
#error "rsvp runs on x86-64 and arm64"
#endif

namespace rsvp {

inline constexpr bool kHasLinkRegister = kLinkRegister.has_value();
static_assert(kCalleeSaved[0] == kFramePointer);

// Register values, of which some may be unknown.
class Registers {
 public:
  bool knows(Register which) const { return (known_ & bit_of(which)) != 0; }
  std::uint64_t operator[](Register which) const { return values_[which]; }

  void set(Register which, std::uint64_t value) {
    values_[which] = value;
    known_ |= bit_of(which);
  }
  void forget(Register which) { known_ &= ~bit_of(which); }

  void keep_only_callee_saved() {
    RegisterBits kept = 0;
    for (const Register which : kCalleeSaved) kept |= bit_of(which);
    known_ &= kept;
  }

 private:
  static RegisterBits bit_of(Register which) { return RegisterBits{1} << which; }

  std::array<std::uint64_t, kRegisterCount> values_{};
  RegisterBits known_ = 0;
};

// At a function's first instruction, and at the one that returns. `top` is the word at the stack pointer.
inline std::optional<std::uint64_t> return_address_at_entry(const Registers& registers,
                                                            std::optional<std::uint64_t> top) {
  if (!kHasLinkRegister) return top;
  const Register link = kLinkRegister.value_or(Register{});
  return registers.knows(link) ? std::optional(without_signature(registers[link])) : std::nullopt;
}

}  // namespace rsvp
