// The BPF programs. They filter, copy and count, and leave all else to rsvp. Each asks whether the task is
// the target's before it reads any memory or registers of a program.

#include "counters.h"
#include "lives.h"
#include "samples.h"
#include "sockets.h"
#include "switches.h"
#include "wakers.h"

// The kernel lets only programs with a licence like this one read user memory.
char licence[] SEC("license") = "Dual MIT/GPL";
