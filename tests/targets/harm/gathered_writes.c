// Makes large writev calls to a pipe, and reports how many came back short.
#include <pthread.h>
#include <sys/uio.h>

#include "deep_frame.h"

static int ends[2];

FRAME void* drain(void* unused) {
  static char sink[1 << 16];
  while (read(ends[0], sink, sizeof sink) > 0) churn(100);
  return unused;
}

FRAME int write_parts(void) {
  static char part[1 << 17];
  const struct iovec parts[] = {{part, sizeof part}, {part, sizeof part}};
  int short_counts = 0;
  while (cpu_ms() < 400) {
    churn(100000);
    short_counts += writev(ends[1], parts, 2) != 2 * sizeof part;
  }
  return short_counts;
}

int main(void) {
  pthread_t reader;
  if (pipe(ends) != 0 || pthread_create(&reader, NULL, drain, NULL) != 0) return 1;
  meet_test();
  printf("%d\n", below_a_deep_frame(write_parts));
}
