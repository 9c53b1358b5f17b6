// 2,000 times: half a millisecond in a new thread, and then half as long in the main one.
#include <pthread.h>

#include "../target.h"

INLINED void spend(double ms) {
  for (const double end = cpu_ms() + ms; cpu_ms() < end;) churn(5000);
}

FRAME void* task(void* unused) {
  spend(0.5);
  return unused;
}

FRAME void between(void) {
  spend(0.25);
}

int main(void) {
  meet_test();
  for (int round = 0; round < 2000; ++round) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, task, NULL) != 0) return 1;
    pthread_join(thread, NULL);
    between();
  }
}
