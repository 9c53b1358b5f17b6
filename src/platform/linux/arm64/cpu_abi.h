#pragma once

#include <asm/perf_regs.h>
#include <sys/user.h>

#include <array>
#include <cstdint>
#include <utility>

#include "platform/cpu.h"

// Include platform/linux/cpu_abi.h instead, which explains these names.
namespace rsvp {

inline Registers registers_from(const user_regs_struct& raw) {
  Registers registers;
  for (unsigned i = X0; i <= X30; ++i) registers.set(static_cast<Register>(i), raw.regs[i]);
  registers.set(Sp, raw.sp);
  registers.set(Pc, raw.pc);
  return registers;
}

inline bool is_64_bit(const user_regs_struct& raw) {
  constexpr std::uint64_t k32BitMode = 0x10;
  return (raw.pstate & k32BitMode) == 0;
}

inline constexpr std::array kSystemCallRegisters{X0, X1, X2, X3, X4, X5};
// The kernel leaves it as it was, even when the call has returned.
inline constexpr Register kSystemCallNumberRegister = X8;
inline constexpr std::uint32_t kSystemCallInstruction = 0xd4000001;  // svc #0

inline long modern_system_call(long number) {
  return number;
}

// After a hit the kernel turns a thread's breakpoints off, and single-steps it to turn them on again. A
// tracer that lets go of the thread in between cancels the step, and they stay off, unnoticed, for the
// thread's life.
inline constexpr bool kBreakpointsSurvivePtrace = false;

static_assert(int{PERF_REG_ARM64_LR} == X30 && int{PERF_REG_ARM64_SP} == Sp && int{PERF_REG_ARM64_PC} == Pc);
inline constexpr auto kPerfRegisters = [] {
  std::array<std::pair<unsigned, Register>, kRegisterCount> numbers{};
  for (unsigned i = 0; i < kRegisterCount; ++i) numbers[i] = {i, static_cast<Register>(i)};
  return numbers;
}();

}  // namespace rsvp
