// Spends its time below libc's frames: in a callback, a signal handler and a thread. musl has no unwind data.
#include <pthread.h>
#include <signal.h>

#include "../target.h"

FRAME void leaf(void) {
  burn(150);
}

FRAME int compare(const void* first, const void* second) {
  leaf();
  return *(const int*)first - *(const int*)second;
}

FRAME void handler(int number) {
  (void)number;
  leaf();
}

FRAME void* in_thread(void* unused) {
  leaf();
  return unused;
}

FRAME void formats(void) {
  char text[400];
  for (const double end = cpu_ms() + 150; cpu_ms() < end;) {
    for (int i = 0; i < 100; ++i) snprintf(text, sizeof text, "%f %d %s", end * i, i, "text");
  }
}

// perf's copy ends at a page that has never been touched, as in the middle of printf's large buffer.
FRAME void touch_stack(void) {
  volatile char bytes[32768];
  for (size_t i = 0; i < sizeof bytes; i += 512) bytes[i] = 0;
}

int main(void) {
  touch_stack();
  int pair[] = {2, 1};
  qsort(pair, 2, sizeof *pair, compare);
  signal(SIGUSR1, handler);
  raise(SIGUSR1);
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, NULL);
  pthread_join(thread, NULL);
  formats();
}
