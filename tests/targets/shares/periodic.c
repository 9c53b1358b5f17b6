// Repeats by the clock: a quarter in one function, and the rest in another. The argument is the length of a
// round in nanoseconds, if that is not a millisecond. With a second argument, the loop runs in a new thread.
#include <pthread.h>

#include "../target.h"

static long round_ns = 1000000;

INLINED int in_first_quarter(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1000000000L + now.tv_nsec) % round_ns < round_ns / 4;
}

FRAME void quarter(void) {
  while (in_first_quarter()) churn(500);
}

FRAME void three_quarters(void) {
  while (!in_first_quarter()) churn(500);
}

FRAME void* loop(void* unused) {
  while (cpu_ms() < 2000) {
    quarter();
    three_quarters();
  }
  return unused;
}

int main(int argc, char** argv) {
  if (argc > 1) round_ns = strtol(argv[1], NULL, 10);
  if (argc <= 2) return loop(NULL) != NULL;
  pthread_t thread;
  pthread_create(&thread, NULL, loop, NULL);
  pthread_join(thread, NULL);
}
