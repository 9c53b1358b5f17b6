// A rare command ends in a tail call. While that lasts, another thread makes all that follows it hot.
#include <pthread.h>

#include "../target.h"

static volatile int sink;
static volatile int is_storming;

FRAME void count(int ms) {
  if (ms > 0) burn(ms);
  ++sink;
}

FRAME void ping(void) {
  churn(1000);
  count(0);
}

FRAME void save(void) {
  is_storming = 1;
  count(600);
}

FRAME void run(void (*volatile command)(void)) {
  command();
  sink = 0;
}

static void* storm(void* unused) {
  while (!is_storming) churn(1000);
  for (;;) run(ping);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, storm, NULL);
  burn(300);
  run(save);
  puts("returned");
  fflush(stdout);
  for (;;) run(ping);
}
