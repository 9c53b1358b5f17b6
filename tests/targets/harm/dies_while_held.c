// Execs, which kills its other thread, at the moment when a tracer holds that one. With an argument it exits.
#include <fcntl.h>
#include <pthread.h>
#include <string.h>

#include "../target.h"

static _Atomic pid_t worker;

FRAME void* slow_to_copy(void* unused) {
  char frame[4 << 20];
  memset(frame, 1, sizeof frame);
  __asm__ volatile("" : : "r"(frame) : "memory");
  for (worker = gettid();;) churn(1000);
  return unused;
}

int main(int argc, char** argv) {
  (void)argv;
  pthread_t thread;
  pthread_create(&thread, NULL, slow_to_copy, NULL);
  while (worker == 0) usleep(100);
  char text[512];
  snprintf(text, sizeof text, "/proc/self/task/%d/stat", worker);
  const int status = open(text, O_RDONLY);
  while (cpu_ms() < 300 && pread(status, text, sizeof text - 1, 0) > 0 && strstr(text, ") t ") == NULL)
    churn(10);
  if (argc == 1) execl("/bin/true", "true", NULL);
  _exit(0);
}
