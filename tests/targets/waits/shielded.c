// Works and sleeps in turn. Unlike the other targets, it does not ask Yama to let any process trace it.
#include "../target.h"

FRAME static void work(void) {
  burn(30);
}

FRAME static void nap(void) {
  usleep(30000);
}

int main(void) {
  puts("ready");
  fflush(stdout);
  getchar();
  for (int i = 0; i < 30; ++i) {
    work();
    nap();
  }
}
