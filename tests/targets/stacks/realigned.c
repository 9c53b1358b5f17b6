// alloca together with over-alignment makes gcc describe the frame with DWARF expressions.
#include <alloca.h>

#include "../target.h"

FRAME void leaf(volatile char* first, volatile char* second) {
  first[0] = second[0] = 1;
  churn(20);
}

FRAME void realigned(long a, long b, long c, long d, long e, long f, long size) {
  volatile char aligned[64] __attribute__((aligned(64)));
  leaf(aligned, alloca((size_t)(a + b + c + d + e + f + size)));
}

FRAME void with_alloca(long size) {
  volatile char* room = alloca((size_t)size);
  for (long i = 0; i % 200000 != 0 || cpu_ms() < 600; ++i) realigned(room[0] = 1, 2, 3, 4, 5, 6, i % 900);
}

int main(void) {
  with_alloca(100);
}
