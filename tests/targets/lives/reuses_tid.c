// Gives two threads the same tid. It needs a pid namespace of its own, in which it may choose the next one.
#include <pthread.h>

#include "../target.h"

FRAME void* work(void* name) {
  if (gettid() != 500) return NULL;
  prctl(PR_SET_NAME, name);
  burn(200);
  return name;
}

static void run_as_tid_500(const char* name) {
  // A joined thread can take a moment longer to give up its tid.
  for (void* worked = NULL; worked == NULL;) {
    FILE* last = fopen("/proc/sys/kernel/ns_last_pid", "w");
    if (last == NULL || fputs("499", last) < 0 || fclose(last) != 0) exit(1);
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void*)name);
    pthread_join(thread, &worked);
  }
}

int main(void) {
  if (getppid() != 1 || getpid() > 100) return 1;
  burn(50);
  run_as_tid_500("first");
  run_as_tid_500("second");
}
