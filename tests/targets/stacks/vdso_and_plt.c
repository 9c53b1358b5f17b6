#include <ctype.h>

#include "../target.h"

FRAME void calls_out(void) {
  // A stub is one jump, which a sample hardly ever meets unless the CPU has just guessed the way to it
  // wrongly.
  int (*stubs[2])(int);
  __asm__("lea isalpha@PLT(%%rip), %0; lea isdigit@PLT(%%rip), %1" : "=r"(stubs[0]), "=r"(stubs[1]));
  unsigned long random = 1;
  for (long i = 0; i % 50000 != 0 || cpu_ms() < 600; ++i) {
    wall_ms();
    for (int letter = 0; letter < 16; ++letter) {
      random = random * 6364136223846793005UL + 1;
      stubs[random >> 63](letter);
    }
  }
}

int main(void) {
  calls_out();
}
