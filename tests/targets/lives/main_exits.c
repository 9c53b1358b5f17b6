#include <pthread.h>

#include "../target.h"

static pthread_t main_thread;

FRAME void* survivor(void* unused) {
  pthread_join(main_thread, NULL);
  meet_test();
  burn(400);
  return unused;
}

int main(void) {
  pthread_t thread;
  main_thread = pthread_self();
  pthread_create(&thread, NULL, survivor, NULL);
  pthread_exit(NULL);
}
