// waking THREADS: each wakes about once a second, and works for a moment.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void* run(void* unused) {
  for (;;) {
    usleep(500000 + (useconds_t)(random() % 1000000));
    for (volatile int i = 0; i < 2000; ++i) continue;
  }
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1U << 17U);
  for (int left = atoi(argv[1]); left > 0; --left) {
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run, NULL) != 0) return 1;
  }
  puts("ready");
  fflush(stdout);
  for (;;) pause();
}
