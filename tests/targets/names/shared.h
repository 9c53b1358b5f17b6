#pragma once

#include "mark.h"

int second(int value);

static NOT_INLINED int from_header(int value) {
  MARK(from_header);
  return value * 11;
}

INLINED int innermost(int value) {
  MARK(innermost);
  return value * 3;
}
