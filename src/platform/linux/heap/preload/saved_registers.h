#pragma once

#include "platform/linux/heap/channel.h"

namespace rsvp::preload {

// In the order of kCalleeSaved. getcontext() would make a system call.
[[gnu::always_inline]] inline void save_registers(heap_channel::SavedRegisters& into) {
#ifdef __aarch64__
  asm volatile(
      "adr x9, .\n\tmov x10, sp\n\tstp x9, x10, [%0]\n\tstp x29, x19, [%0, 16]\n\tstp x20, x21, [%0, 32]\n\t"
      "stp x22, x23, [%0, 48]\n\tstp x24, x25, [%0, 64]\n\tstp x26, x27, [%0, 80]\n\tstr x28, [%0, 96]"
      :
      : "r"(&into)
      : "x9", "x10", "memory");
#else
  asm volatile(
      "lea (%%rip), %%rax\n\tmov %%rax, (%0)\n\tmov %%rsp, 8(%0)\n\tmov %%rbp, 16(%0)\n\tmov %%rbx, "
      "24(%0)\n\t"
      "mov %%r12, 32(%0)\n\tmov %%r13, 40(%0)\n\tmov %%r14, 48(%0)\n\tmov %%r15, 56(%0)"
      :
      : "r"(&into)
      : "rax", "memory");
#endif
}

}  // namespace rsvp::preload
