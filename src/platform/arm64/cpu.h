#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

// Include platform/cpu.h instead, which explains these names.
namespace rsvp {

inline constexpr std::string_view kArchName = "arm64";

// Linux and macOS both keep a thread's registers in this order.
// clang-format off
enum Register : std::uint8_t {
  X0, X1, X2, X3, X4, X5, X6, X7, X8, X9, X10, X11, X12, X13, X14, X15,
  X16, X17, X18, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28, X29, X30, Sp,
  Pc
};
// clang-format on
inline constexpr unsigned kRegisterCount = 33;
using RegisterBits = std::uint64_t;

inline constexpr Register kStackPointer = Sp;
inline constexpr Register kFramePointer = X29;
inline constexpr Register kInstructionPointer = Pc;
inline constexpr Register kResultRegister = X0;
inline constexpr std::optional<Register> kLinkRegister = X30;
inline constexpr int kBytesPushedByCall = 0;
inline constexpr int kInstructionAlignment = 4;

inline constexpr std::array kCalleeSaved{X29, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28};
inline constexpr std::array kArgumentRegisters{X0, X1, X2, X3, X4, X5, X6, X7};
inline constexpr auto kSignalContextRegisters = [] {
  std::array<Register, kRegisterCount> all{};
  for (unsigned number = 0; number < kRegisterCount; ++number) all[number] = static_cast<Register>(number);
  return all;
}();

// Pointer authentication keeps a signature in the bits that addresses do not use.
inline std::uint64_t without_signature(std::uint64_t code_address) {
#if defined(__aarch64__) && defined(__linux__)
  // Kernels are built for addresses of 39 to 52 bits, and the CPU knows which. The hint is xpaclri, which
  // does nothing on a CPU that cannot sign.
  asm("mov x30, %0\n\thint #7\n\tmov %0, x30" : "+r"(code_address) : : "x30");
  return code_address;
#else
  constexpr unsigned kMacAddressBits = 47;
  return code_address & ((std::uint64_t{1} << kMacAddressBits) - 1);
#endif
}

}  // namespace rsvp
