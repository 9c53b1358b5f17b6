#include "../target.h"

FRAME void leaf(volatile char* buffer) {
  buffer[0] = 1;
  burn(600);
}

FRAME void huge_frame(void) {
  volatile char buffer[500 * 1024];
  leaf(buffer);
}

int main(void) {
  huge_frame();
}
