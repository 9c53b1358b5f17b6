#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace rsvp {

inline constexpr std::string_view kArchName = "x86-64";

// The general registers, in DWARF's numbering.
enum Register : std::uint8_t {
  Rax,
  Rdx,
  Rcx,
  Rbx,
  Rsi,
  Rdi,
  Rbp,
  Rsp,
  R8,
  R9,
  R10,
  R11,
  R12,
  R13,
  R14,
  R15,
  Rip
};
inline constexpr unsigned kRegisterCount = 17;

inline constexpr Register kStackPointer = Rsp;
inline constexpr Register kFramePointer = Rbp;
inline constexpr Register kInstructionPointer = Rip;

// The registers that a function hands back to its caller as it found them.
inline constexpr std::array kCalleeSaved{Rbp, Rbx, R12, R13, R14, R15};

// Register values, of which some may be unknown.
class Registers {
 public:
  bool knows(Register which) const { return (known_ >> which & 1U) != 0; }
  std::uint64_t operator[](Register which) const { return values_[which]; }

  void set(Register which, std::uint64_t value) {
    values_[which] = value;
    known_ |= 1U << which;
  }
  void forget(Register which) { known_ &= ~(1U << which); }

  void keep_only_callee_saved() {
    std::uint32_t kept = 0;
    for (const Register which : kCalleeSaved) kept |= 1U << which;
    known_ &= kept;
  }

 private:
  std::array<std::uint64_t, kRegisterCount> values_{};
  std::uint32_t known_ = 0;
};

}  // namespace rsvp
