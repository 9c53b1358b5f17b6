#pragma once

// What Linux does in another way on each CPU. Each one's header defines:
//
//   registers_from()           the registers that ptrace reads
//   is_64_bit()                whether they are those of a 64-bit program
//   kPerfRegisters             perf's numbers for them
//   kSystemCallRegisters       where a system call's arguments are
//   modern_system_call()       for a call that only older CPUs have, the one that all have
//   kBreakpointsSurvivePtrace  whether debug registers may be used beside ptrace
#if defined(__aarch64__)
#include "platform/linux/arm64/cpu_abi.h"
#else
#include "platform/linux/x86_64/cpu_abi.h"
#endif
