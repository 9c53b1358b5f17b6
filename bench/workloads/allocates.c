// Allocates and frees a block after each piece of work, with a thousand blocks held at a time.
// Arguments: the number of allocations, and the rounds of work between two. It prints the seconds that they
// took.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { Held = 1000 };

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int count, char** arguments) {
  if (count < 3) return 2;
  static void* blocks[Held];
  const long rounds = atol(arguments[2]);
  unsigned long state = 1;
  const double start = seconds();
  for (long left = atol(arguments[1]); left > 0; --left) {
    for (long i = 0; i < rounds; ++i) __asm__ volatile("imul %0, %0" : "+r"(state));
    state = state * 6364136223846793005UL + (unsigned long)left;
    free(blocks[left % Held]);
    blocks[left % Held] = malloc(16 + (state >> 55));
  }
  printf("took %f\n", seconds() - start);
  return 0;
}
