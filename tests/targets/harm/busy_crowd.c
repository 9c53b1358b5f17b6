// More threads stay busy than a profiler with few descriptors can watch.
#include <pthread.h>

#include "../target.h"

FRAME void* work_in_turns(void* unused) {
  while (usleep(20000) == 0) churn(200000);
  return unused;
}

int main(void) {
  pthread_t thread;
  for (int i = 0; i < 200; ++i) {
    if (pthread_create(&thread, NULL, work_in_turns, NULL) != 0) return 1;
  }
  meet_test();
}
