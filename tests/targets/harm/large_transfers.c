// Makes large transfers from below a frame that is too big for perf: reads of /dev/urandom, or with an
// argument writes to a pipe. It reports how many came back short.
#include <fcntl.h>
#include <pthread.h>

#include "../target.h"

enum { Bytes = 1 << 18 };

static int ends[2];

FRAME void* drain(void* unused) {
  static char sink[Bytes];
  while (read(ends[0], sink, sizeof sink) > 0) churn(100);
  return unused;
}

int main(int argc, char** argv) {
  (void)argv;
  char buffer[Bytes] = {0};
  const int source = open("/dev/urandom", O_RDONLY);
  pthread_t reader;
  if (pipe(ends) != 0 || pthread_create(&reader, NULL, drain, NULL) != 0) return 1;
  meet_test();
  int short_counts = 0;
  while (cpu_ms() < 300)
    short_counts += (argc > 1 ? write(ends[1], buffer, Bytes) : read(source, buffer, Bytes)) != Bytes;
  printf("%d\n", short_counts);
}
