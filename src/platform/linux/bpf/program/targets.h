#pragma once

// Which tasks are the target's, and the maps that all programs use.

#include "shared.h"

struct BpfGlobals globals;

#include "tasks.h"

enum { MostProcesses = 16384, WaitSites = 8, ScriptReadsAveraged = 64 };

struct Thread {
  __s32 pid;  // a task that is about to end no longer knows its numbers
  __s32 tid;
  __u64 stack_top;  // where it began, if that was seen
  __u64 blocked_at;
  __u64 left_cpu_at;           // 0 while it is on one
  __u32 site;                  // of its present wait
  __u16 waited_us[WaitSites];  // at each site, since its last stack
  __u32 script_reads;          // that its samples have lately taken, times ScriptReadsAveraged
  __u32 unsampled_ticks;
};

// By pid, a BpfProcessState. rsvp adds the processes that exist, and the programs their descendants.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, MostProcesses);
  __type(key, __s32);
  __type(value, __u32);
} processes SEC(".maps");

// By the task's address, which unlike its tid survives an exec.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, BpfMostThreads);
  __type(key, __u64);
  __type(value, struct Thread);
} threads SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct BpfCpu);
} cpus SEC(".maps");

// All records but the switches. rsvp sets the sizes of the rings.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 16);
} stream SEC(".maps");

// Switches are many, so each CPU has a ring, and none waits for another's lock.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} switch_rings SEC(".maps");

static __always_inline struct BpfCpu* this_cpu(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&cpus, &only);
}

static __always_inline struct Thread* add_thread(struct task_struct* task, __s32 pid, __u64 stack_top) {
  const __u64 key = (__u64)task;
  struct Thread thread = {.pid = pid, .tid = tid_of(task), .stack_top = stack_top};
  __builtin_memset(thread.waited_us, 0xff, sizeof thread.waited_us);
  if (thread.tid == 0) return NULL;
  if (bpf_map_update_elem(&threads, &key, &thread, BPF_ANY) != 0) ++globals.untracked_threads;
  return bpf_map_lookup_elem(&threads, &key);
}

// Null unless the task is the target's. The threads of a process that rsvp has added join as they turn up.
static __always_inline struct Thread* thread_of(struct task_struct* task) {
  const __u64 key = (__u64)task;
  struct Thread* thread = bpf_map_lookup_elem(&threads, &key);
  if (thread != NULL) return thread;
  const __s32 pid = pid_of(task);
  const __u32* state = bpf_map_lookup_elem(&processes, &pid);
  return state != NULL && *state == BpfProfiled ? add_thread(task, pid, 0) : NULL;
}

// rsvp drains the rings by its own clock. Only the record that takes one past its middle wakes it.
static __always_inline void submit(void* ring, __u64 ring_bytes, void* record, __u64 bytes) {
  const __u64 past_middle = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) - ring_bytes / 2;
  bpf_ringbuf_submit(record,
                     past_middle < bytes + BPF_RINGBUF_HDR_SZ ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline struct BpfHeader header_for(const struct Thread* thread, __u32 kind, __u64 time) {
  return (struct BpfHeader){.time = time, .pid = thread->pid, .tid = thread->tid, .kind = kind};
}
