#pragma once

#include "mark.h"

int second(int value);

INLINED int innermost(int value) {
  MARK(innermost);
  return value * 3;
}
