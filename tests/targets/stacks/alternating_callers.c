// Two callers take turns above a frame that is too big for perf's copy, and each has a leaf of its own, so a
// false caller shows. The arguments are the mean lengths of their turns in microseconds.
#include "../target.h"

INLINED void spin(double us) {
  for (const double end = wall_ms() + us / 1000; wall_ms() < end;) churn(500);
}

FRAME void first_leaf(double us) {
  spin(us);
}
FRAME void second_leaf(double us) {
  spin(us);
}

// perf copies nothing while the stack pointer is in an untouched page, as it can be in the vDSO.
FRAME void touch_stack(double us) {
  volatile char pages[8192];
  for (size_t i = 0; i < sizeof pages; ++i) pages[i] = (char)us;
}

FRAME void huge_frame(void (*leaf)(double), double us) {
  volatile char buffer[100 * 1024];
  buffer[0] = 1;
  leaf(us * buffer[0]);
}

FRAME void first_caller(double us) {
  huge_frame(first_leaf, us);
}
FRAME void second_caller(double us) {
  huge_frame(second_leaf, us);
}

int main(int argc, char** argv) {
  if (argc != 3) return 1;
  const double first_us = strtod(argv[1], NULL);
  const double second_us = strtod(argv[2], NULL);
  huge_frame(touch_stack, 0);
  while (cpu_ms() < 2000) {
    // Rounds of one length can fall in step with the samples: five of 401 µs are two ticks at 997 Hz.
    const double stretch = 0.75 + drand48() / 2;
    first_caller(first_us * stretch);
    second_caller(second_us * stretch);
  }
}
