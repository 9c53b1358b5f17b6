#include "shared.h"

static NOT_INLINED int twin(int value) {
  MARK(second_twin);
  return value * 7;
}

// Only ever inlined here, and unrelated to the function of this name in first.c.
INLINED int both_ways(int value) {
  MARK(namesake);
  return value - 9;
}

NOT_INLINED int second(int value) {
  return twin(value) + from_header(value) + innermost(value) + both_ways(value);
}
