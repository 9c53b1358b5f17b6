// More threads than cores, which are ready to run for very different lengths of time than they do run.
#include <pthread.h>
#include <sys/resource.h>

#include "../target.h"

FRAME void* steady(void* unused) {
  prctl(PR_SET_NAME, "steady");
  burn(1000);
  return unused;
}

FRAME void* polite(void* unused) {
  prctl(PR_SET_NAME, "polite");
  setpriority(PRIO_PROCESS, (id_t)gettid(), 5);
  burn(200);
  return unused;
}

FRAME void* bursty(void* unused) {
  prctl(PR_SET_NAME, "bursty");
  while (cpu_ms() < 400) {
    burn(2);
    usleep(3000);
  }
  return unused;
}

int main(void) {
  void* (*const bodies[])(void*) = {steady, polite, polite, polite, bursty};
  pthread_t threads[5];
  meet_test();
  for (int i = 0; i < 5; ++i) pthread_create(&threads[i], NULL, bodies[i], NULL);
  for (int i = 0; i < 5; ++i) pthread_join(threads[i], NULL);
}
