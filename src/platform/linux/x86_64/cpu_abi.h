#pragma once

#include <asm/perf_regs.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include <array>
#include <utility>

#include "platform/cpu.h"

// Include platform/linux/cpu_abi.h instead, which explains these names.
namespace rsvp {

inline Registers registers_from(const user_regs_struct& raw) {
  const std::array in_dwarf_order{raw.rax, raw.rdx, raw.rcx, raw.rbx, raw.rsi, raw.rdi,
                                  raw.rbp, raw.rsp, raw.r8,  raw.r9,  raw.r10, raw.r11,
                                  raw.r12, raw.r13, raw.r14, raw.r15, raw.rip};
  Registers registers;
  for (unsigned i = 0; i < kRegisterCount; ++i) registers.set(static_cast<Register>(i), in_dwarf_order[i]);
  return registers;
}

inline bool is_64_bit(const user_regs_struct& raw) {
  constexpr std::uint16_t k32BitCodeSegment = 0x23;
  return static_cast<std::uint16_t>(raw.cs) != k32BitCodeSegment;
}

inline constexpr std::array kSystemCallRegisters{Rdi, Rsi, Rdx, R10, R8, R9};

inline long modern_system_call(long number) {
  switch (number) {
    case SYS_poll:
      return SYS_ppoll;
    case SYS_select:
      return SYS_pselect6;
    case SYS_epoll_wait:
      return SYS_epoll_pwait;
    case SYS_pause:
      return SYS_rt_sigsuspend;
    case SYS_vfork:
      return SYS_clone;
    default:
      return number;
  }
}

inline constexpr bool kBreakpointsSurvivePtrace = true;

// In the order in which perf writes them.
inline constexpr std::array<std::pair<perf_event_x86_regs, Register>, kRegisterCount> kPerfRegisters{{
    {PERF_REG_X86_AX, Rax},
    {PERF_REG_X86_BX, Rbx},
    {PERF_REG_X86_CX, Rcx},
    {PERF_REG_X86_DX, Rdx},
    {PERF_REG_X86_SI, Rsi},
    {PERF_REG_X86_DI, Rdi},
    {PERF_REG_X86_BP, Rbp},
    {PERF_REG_X86_SP, Rsp},
    {PERF_REG_X86_IP, Rip},
    {PERF_REG_X86_R8, R8},
    {PERF_REG_X86_R9, R9},
    {PERF_REG_X86_R10, R10},
    {PERF_REG_X86_R11, R11},
    {PERF_REG_X86_R12, R12},
    {PERF_REG_X86_R13, R13},
    {PERF_REG_X86_R14, R14},
    {PERF_REG_X86_R15, R15},
}};

}  // namespace rsvp
