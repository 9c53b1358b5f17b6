// A library with nothing but the function that CALL names, which takes a connection and a surface.
#include "../target.h"

// NOLINTNEXTLINE(readability-identifier-naming)
FRAME void CALL(void* connection, int surface) {
  __asm__ volatile("" ::"r"(connection), "r"(surface));
}
