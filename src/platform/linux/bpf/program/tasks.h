#pragma once

// The numbers of tasks. Whoever includes this has declared `globals`, with a pid_namespace.

#include <linux/bpf.h>
// These need the one above.
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "kernel.h"
#include "shared.h"

enum { DeepestPidNamespace = 32 };

static __always_inline struct task_struct* current_task(void) {
  return (struct task_struct*)bpf_get_current_task();
}

// A task has a number in each pid namespace from its own up. This is 0 if rsvp's is not among them.
static __noinline __s32 number_in_namespace(__u64 task) {
  const struct pid* numbers = BPF_CORE_READ((struct task_struct*)task, thread_pid);
  const unsigned level = BPF_CORE_READ(numbers, level);
  const char* entry = (const char*)__builtin_preserve_access_index(&numbers->numbers[0]);
  for (unsigned i = 1; i <= DeepestPidNamespace && i <= level; ++i) {
    entry += bpf_core_type_size(struct upid);
    if (BPF_CORE_READ((const struct upid*)entry, ns, ns.inum) == globals.pid_namespace)
      return BPF_CORE_READ((const struct upid*)entry, nr);
  }
  return 0;
}

static __always_inline __s32 tid_of(struct task_struct* task) {
  return globals.pid_namespace == 0 ? BPF_CORE_READ(task, pid) : number_in_namespace((__u64)task);
}

static __always_inline __s32 pid_of(struct task_struct* task) {
  return globals.pid_namespace == 0 ? BPF_CORE_READ(task, tgid)
                                    : number_in_namespace((__u64)BPF_CORE_READ(task, group_leader));
}
