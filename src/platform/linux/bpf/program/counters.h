#pragma once

// Counts system calls.

#include "targets.h"

SEC("raw_tp/sys_enter")
int on_system_call(void) {
  struct BpfCpu* cpu = this_cpu();
  if (cpu == NULL) return 0;
  ++cpu->all_system_calls;
  cpu->system_calls += cpu->runs_target;
  return 0;
}
