// Starts a thread every 10 ms, which runs through stacks that have never been seen before.
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "new_stacks.h"

static void* live(void* unused) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;) go_down(24);
  return unused;
}

int main(void) {
  puts("ready");
  fflush(stdout);
  for (pthread_t thread; pthread_create(&thread, NULL, live, NULL) == 0;) pthread_join(thread, NULL);
  return 1;
}
