// With second.c, a program that has one of each thing that makes C functions hard to name.
#include <stdio.h>
#include <stdlib.h>

#include "shared.h"

static NOT_INLINED int twin(int value) {
  MARK(first_twin);
  return value + 1;
}

INLINED int middle(int value) {
  return innermost(value) + 2;  // calls innermost
}

NOT_INLINED int outer(int value) {
  return middle(value) * twin(value);  // calls middle
}

static __attribute__((cold, noinline)) void complain(int value) {
  printf("%d\n", value);
}

NOT_INLINED int has_cold_part(int value) {
  if (value == 12345) {
    complain(value);
    MARK(cold);
    abort();
  }
  MARK(hot);
  return value;
}

INLINED int both_ways(int value) {
  MARK(both_ways);
  return value ^ 5;
}
int (*volatile out_of_line)(int) = both_ways;

// The linker discards this. Its debug data then starts at address zero, and reaches over the real code.
void discarded(void) {  // NOLINT(readability-function-size): it has to be large
#define TEN(x) x x x x x x x x x x
  TEN(TEN(TEN(__asm__ volatile(".fill 8, 1, 0x90"); out_of_line = 0;)))
}

int main(int count, char** arguments) {
  puts(arguments[0]);
  return from_header(count) + outer(count) + second(count) + has_cold_part(count) + both_ways(count) +
         out_of_line(count);
}
