// The BPF programs. They filter, copy and count, and leave all else to rsvp. Each begins by asking whether
// the task is the target's, so that no other program's memory or registers are read.

#include "counters.h"
#include "lives.h"
#include "samples.h"
#include "switches.h"
#include "wakers.h"

// The kernel lets only programs with a licence like this one read user memory.
char licence[] SEC("license") = "Dual MIT/GPL";
