// Shared by the tiny programs that the tests profile. They work for a given amount of CPU time, not of wall
// time, so a busy machine changes how long a test takes and not what it finds.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

// Keeps a function a frame of its own, under its own name. The targets are built without tail calls.
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

INLINED double clock_ms(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

INLINED double cpu_ms(void) {
  return clock_ms(CLOCK_THREAD_CPUTIME_ID);
}
INLINED double wall_ms(void) {
  return clock_ms(CLOCK_MONOTONIC);
}

INLINED void churn(long rounds) {
  unsigned long state = 1;
  for (long i = 0; i < rounds; ++i) __asm__ volatile("imul %0, %0" : "+r"(state));
}

INLINED void burn(double ms) {
  for (const double end = cpu_ms() + ms; cpu_ms() < end;) churn(150000);
}

// Says that it is ready, and waits for the test to answer. With no test on standard input, it goes on at
// once.
INLINED void meet_test(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  puts("ready");
  fflush(stdout);
  char byte = 0;
  if (read(STDIN_FILENO, &byte, 1) < 0) exit(1);
}
