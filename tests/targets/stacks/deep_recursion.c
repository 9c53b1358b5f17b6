#include "../target.h"

FRAME void leaf(void) {
  burn(600);
}

FRAME int descend(int depth) {
  volatile char local[40] = {1};
  if (depth > 1) return descend(depth - 1) + local[0];
  leaf();
  return 0;
}

int main(void) {
  meet_test();
  descend(2000);
}
