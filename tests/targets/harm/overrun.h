// Measures by how much a wait overran its timeout, where a tracer can have been the cause.
#pragma once

#include <sys/resource.h>

#include "../target.h"

struct WaitStart {
  double ms;
  long sleeps;
};

INLINED struct WaitStart start_of_wait(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return (struct WaitStart){wall_ms(), usage.ru_nvcsw};
}

// A thread that slept only once was never stopped or woken early. If it is late, the machine was busy.
INLINED int overrun_of_wait(struct WaitStart start, int timeout_ms) {
  const struct WaitStart end = start_of_wait();
  return end.sleeps - start.sleeps > 1 ? (int)(end.ms - start.ms) - timeout_ms : 0;
}
