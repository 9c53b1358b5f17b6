// 2,000 idle threads, of which one wakes late, works, and starts another that works too.
#include <pthread.h>
#include <semaphore.h>

#include "../target.h"

static sem_t go;

FRAME void* idle(void* unused) {
  pause();
  return unused;
}

FRAME void* born_late(void* unused) {
  burn(1000);
  return unused;
}

FRAME void* woken_late(void* unused) {
  sem_wait(&go);
  burn(1000);
  pthread_t thread;
  pthread_create(&thread, NULL, born_late, NULL);
  pthread_join(thread, NULL);
  return unused;
}

int main(void) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 16);
  sem_init(&go, 0, 0);
  pthread_t worker;
  for (int i = 0; i < 2000; ++i) {
    pthread_t thread;
    if (pthread_create(i == 1234 ? &worker : &thread, &small, i == 1234 ? woken_late : idle, NULL) != 0)
      return 1;
  }
  meet_test();
  sem_post(&go);
  pthread_join(worker, NULL);
}
