#include <ctype.h>

#include "../target.h"

FRAME void calls_out(void) {
  for (long i = 0; i % 50000 != 0 || cpu_ms() < 600; ++i) {
    wall_ms();
    for (int letter = 0; letter < 16; ++letter) __asm__ volatile("" : : "r"((isalpha)(letter)));
  }
}

int main(void) {
  calls_out();
}
