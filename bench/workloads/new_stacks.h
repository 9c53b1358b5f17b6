#pragma once

// go_down() works for some microseconds, in a stack that has never been seen before.
static unsigned long long state = 1;

static void go_down(int depth);

#define STEP(name)                                        \
  __attribute__((noinline)) static void name(int depth) { \
    go_down(depth - 1);                                   \
    __asm__ volatile("# " #name);                         \
  }
STEP(north)
STEP(east)
STEP(south)
STEP(west)

static void go_down(int depth) {
  static void (*const steps[])(int) = {north, east, south, west};
  if (depth > 0) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    steps[state >> 62U](depth);
  } else {
    for (volatile int i = 0; i < 20000; ++i) continue;
  }
}
