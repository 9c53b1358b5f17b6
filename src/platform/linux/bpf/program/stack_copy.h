#pragma once

// Copies the running thread's stack into a record.

#include "tasks.h"

enum { MostStackBytes = BpfMostPages * BpfPageBytes, BytesAboveTop = 128 };

static __always_inline __u64 word_at(const __u64* address) {
  __u64 word = 0;
  bpf_probe_read_kernel(&word, sizeof word, address);
  return word;
}

// Where the C library has put the thread's own data, which is just above its stack; or 0 in other runtimes.
static __always_inline __u64 thread_pointer_of(struct task_struct* task) {
#ifdef RSVP_BPF_ARM64
  return BPF_CORE_READ(task, thread.uw.tp_value);
#else
  const __u64 pointer = BPF_CORE_READ(task, thread.fsbase);
  __u64 self = 0;
  bpf_probe_read_user(&self, sizeof self, (void*)pointer);
  return self == pointer ? pointer : 0;
#endif
}

// Page by page, since a large array on the stack can leave pages that were never touched. Reading does not
// bring them in. The verifier needs `pages` to be a constant on each path.
static __always_inline void copy_pages(struct BpfStack* record, __u32 depth, __u32 pages) {
  char* into = (char*)(record + 1);
  const char* from = (const char*)record->registers[StackPointerWord];
  __u64 first = BpfPageBytes - ((__u64)from & (BpfPageBytes - 1));
  if (first > depth) first = depth;
  asm volatile("" : "+r"(first));
  if (first > BpfPageBytes) return;
  record->is_page_missing[0] = bpf_probe_read_user(into, first, from);
  into += first;
  from += first;
  const char* end = (const char*)record->registers[StackPointerWord] + depth;
#pragma nounroll
  for (__u32 page = 1; page <= pages; ++page, into += BpfPageBytes, from += BpfPageBytes) {
    __u64 left = end - from;
    asm volatile("" : "+r"(left), "+r"(page));
    if (left <= BpfPageBytes) {
      record->is_page_missing[page] = bpf_probe_read_user(into, left, from);
      return;
    }
    record->is_page_missing[page] = bpf_probe_read_user(into, BpfPageBytes, from);
  }
}

static __always_inline __u64 bytes_of_record(__u32 pages) {
  return sizeof(struct BpfStack) + (__u64)(pages + 1) * BpfPageBytes;
}
