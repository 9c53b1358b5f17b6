// 200 threads, one after another, each of which lives for 5 ms.
#include <pthread.h>

#include "../target.h"

FRAME void* brief(void* unused) {
  burn(5);
  return unused;
}

int main(void) {
  meet_test();
  for (int i = 0; i < 200; ++i) {
    pthread_t thread;
    pthread_create(&thread, NULL, brief, NULL);
    pthread_join(thread, NULL);
  }
}
