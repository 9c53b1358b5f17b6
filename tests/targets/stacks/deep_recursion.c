#include "../target.h"

static int milliseconds = 600;

FRAME void leaf(void) {
  burn(milliseconds);
}

FRAME int descend(int depth) {
  volatile char local[40] = {1};
  if (depth > 1) return descend(depth - 1) + local[0];
  leaf();
  return 0;
}

int main(int argc, char** argv) {
  if (argc > 1) milliseconds = atoi(argv[1]);
  meet_test();
  descend(2000);
}
