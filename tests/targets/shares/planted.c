// Spends 50%, 35% and 15% of its CPU time in three functions.
#include "../target.h"

FRAME void half(void) {
  burn(10);
}
FRAME void third(void) {
  burn(7);
}
FRAME void rest(void) {
  burn(3);
}

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? atoi(argv[1]) : 150;
  meet_test();
  for (int round = 0; round < rounds; ++round) {
    half();
    third();
    rest();
  }
}
