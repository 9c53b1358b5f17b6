// Repeats every millisecond by the clock: a quarter in one function, and the rest in another.
#include "../target.h"

INLINED int in_first_quarter(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_nsec % 1000000 < 250000;
}

FRAME void quarter(void) {
  while (in_first_quarter()) churn(500);
}

FRAME void three_quarters(void) {
  while (!in_first_quarter()) churn(500);
}

int main(void) {
  while (cpu_ms() < 2000) {
    quarter();
    three_quarters();
  }
}
