// Runs code without unwind data on a stack of garbage, with a frame chain that loops, and with no stack at
// all.
#include "../target.h"

void spin_on(void* stack, void* frame, long rounds);
__asm__(
    ".text\n.type spin_on, @function\nspin_on:\n"
    "mov %rsp, %r8\nmov %rbp, %r9\nmov %rdi, %rsp\nmov %rsi, %rbp\n"
    "1: imul %rax, %rax\ndec %rdx\njnz 1b\n"
    "mov %r8, %rsp\nmov %r9, %rbp\nret\n.size spin_on, .-spin_on\n");

int main(void) {
  static unsigned long words[4096];
  for (unsigned long seed = 1; cpu_ms() < 600; ++seed) {
    for (unsigned long i = 0; i < 4096; i += 2) {
      const unsigned long noise = (seed + i) * 0x9e3779b97f4a7c15UL;
      words[i] = seed % 4 == 0 ? noise : (unsigned long)&words[seed % 4 == 1 ? i : noise >> 52U & ~1UL];
      words[i + 1] = (unsigned long)spin_on + 14 + (seed % 4 == 2 ? noise >> 54U : 0);
    }
    spin_on(seed % 16 == 3 ? (void*)8 : words, &words[2], 3000000);
  }
}
