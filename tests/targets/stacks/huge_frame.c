#include "../target.h"

static int milliseconds = 600;

FRAME void leaf(volatile char* buffer) {
  buffer[0] = 1;
  burn(milliseconds);
}

FRAME void huge_frame(void) {
  volatile char buffer[500 * 1024];
  leaf(buffer);
}

int main(int argc, char** argv) {
  if (argc > 1) milliseconds = atoi(argv[1]);
  huge_frame();
}
