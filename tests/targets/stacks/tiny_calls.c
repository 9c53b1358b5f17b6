// Most of its time goes to prologues, epilogues and leaves.
#include "../target.h"

FRAME long leaf(long value) {
  return value + 1;
}
FRAME long inner(long value) {
  return leaf(value) + leaf(value + 1);
}

FRAME void outer(void) {
  for (long i = 0; i < 200000; ++i) inner(i);
}

int main(void) {
  while (cpu_ms() < 600) outer();
}
