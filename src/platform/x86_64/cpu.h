#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

// Include platform/cpu.h instead, which explains these names.
namespace rsvp {

inline constexpr std::string_view kArchName = "x86-64";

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
using RegisterBits = std::uint32_t;

inline constexpr Register kStackPointer = Rsp;
inline constexpr Register kFramePointer = Rbp;
inline constexpr Register kInstructionPointer = Rip;
inline constexpr Register kResultRegister = Rax;
inline constexpr std::optional<Register> kLinkRegister;
inline constexpr int kBytesPushedByCall = 8;
inline constexpr int kInstructionAlignment = 1;

inline constexpr std::array kCalleeSaved{Rbp, Rbx, R12, R13, R14, R15};
inline constexpr std::array kArgumentRegisters{Rdi, Rsi, Rdx, Rcx, R8, R9};
inline constexpr std::array kSignalContextRegisters{R8,  R9,  R10, R11, R12, R13, R14, R15, Rdi,
                                                    Rsi, Rbp, Rbx, Rdx, Rax, Rcx, Rsp, Rip};

inline std::uint64_t without_signature(std::uint64_t code_address) {
  return code_address;
}

}  // namespace rsvp
