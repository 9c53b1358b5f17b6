// The return address of a call that never returns is the first byte of whatever follows.
#include "../target.h"

FRAME __attribute__((noreturn)) void leaf(void) {
  burn(600);
  _exit(0);
}

FRAME void ends_in_call(void) {
  leaf();
}
FRAME void neighbour(void) {
  puts("never");
}

int main(int argc, char** argv) {
  (void)argv;
  if (argc > 5) neighbour();
  ends_in_call();
}
