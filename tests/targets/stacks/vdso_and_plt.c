#include <ctype.h>

#include "../target.h"

FRAME void calls_out(void) {
  for (int i = 0; i < 50000; ++i) {
    wall_ms();
    for (int letter = 0; letter < 16; ++letter) __asm__ volatile("" : : "r"((isalpha)(letter)));
  }
}

int main(void) {
  while (cpu_ms() < 600) calls_out();
}
