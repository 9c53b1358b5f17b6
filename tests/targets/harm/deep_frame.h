// For programs that count how often something went wrong while their stack was too deep for perf's copy.
#pragma once

#include "../target.h"

// Exits with this where the kernel lacks what the program is about.
enum { ExitUnavailable = 77 };

FRAME static int below_a_deep_frame(int (*count_faults)(void)) {
  volatile char frame[100000];
  frame[0] = 0;
  return count_faults() + frame[0];
}
