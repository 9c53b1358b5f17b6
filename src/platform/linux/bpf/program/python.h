#pragma once

// Sends the running thread's Python frames, ahead of the record of its native stack. Whoever includes this
// has defined SCRIPT_RING and SCRIPT_RING_BYTES.

#include "python_shared.h"
#include "stack_copy.h"

enum { PythonSlots = 65536 };

// A tick of the clock can interrupt the program that runs for a signal.
enum PythonScratch { UsualScratch, SignalScratch, ScratchCount };

// By pid. rsvp adds those that it finds, and a child gets its parent's.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, BpfMostPythons);
  __type(key, __s32);
  __type(value, struct BpfPython);
} pythons SEC(".maps");

// A cache without locks, for the codes that have been copied and for each thread's state. Whatever takes the
// slot of another costs only a second copy, or a search.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, PythonSlots);
  __type(key, __u32);
  __type(value, __u64);
} python_slots SEC(".maps");

struct Scratch {
  struct PythonWalk walk;
  struct BpfHeader header;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, ScratchCount);
  __type(key, __u32);
  __type(value, struct Scratch);
} python_scratch SEC(".maps");

static __always_inline struct BpfHeader* header_of_walk(struct PythonWalk* walk) {
  return &((struct Scratch*)walk)->header;
}

static __always_inline __u64 key_in_process(struct PythonWalk* walk, __u64 key) {
  return (key + header_of_walk(walk)->pid) * 0x9e3779b97f4a7c15ULL;
}

static __always_inline __u64* slot_for(__u64 key) {
  const __u32 index = (key >> 32) % PythonSlots;
  return bpf_map_lookup_elem(&python_slots, &index);
}

// Python's part must not crowd out the stacks themselves.
static __always_inline int has_room_for_script(void) {
  return bpf_ringbuf_query(&SCRIPT_RING, BPF_RB_AVAIL_DATA) < (__u64)SCRIPT_RING_BYTES / 4 * 3;
}

static __always_inline long python_read(struct PythonWalk* walk, void* into, __u64 size, PythonWord address) {
  ++walk->reads;
  return bpf_probe_read_user(into, size, (const void*)address);
}

static __always_inline int python_is_new(struct PythonWalk* walk, PythonWord code) {
  const __u64 key = key_in_process(walk, code);
  __u64* slot = slot_for(key);
  if (slot == NULL || *slot == key || !has_room_for_script()) return 0;
  *slot = key;
  return 1;
}

// A reservation's size must be a constant.
static __always_inline int send_memory(const struct BpfHeader* header, __u64 address, __u64 size,
                                       __u64 room) {
  asm volatile("" : "+r"(size));
  if (size > room) return 0;
  struct BpfScriptMemory* record = bpf_ringbuf_reserve(&SCRIPT_RING, sizeof *record + room, 0);
  if (record == NULL) return 1;
  record->header = *header;
  record->header.kind = BpfScriptCopied;
  record->address = address;
  record->size = bpf_probe_read_user(record + 1, size, (const void*)address) == 0 ? size : 0;
  bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
  asm volatile("" ::"i"(room));  // keeps the compiler from joining the copies again
  return 1;
}

// The verifier checks a function that is not static just once, however often it is called. Such a function
// can take only numbers.
__noinline int copy_python_memory(__u32 scratch_index, __u64 address, __u64 size) {
  const struct Scratch* scratch = bpf_map_lookup_elem(&python_scratch, &scratch_index);
  return scratch != NULL && (send_memory(&scratch->header, address, size, 256) ||
                             send_memory(&scratch->header, address, size, 2048) ||
                             send_memory(&scratch->header, address, size, PythonMostCopiedBytes));
}

static __always_inline void python_copy(struct PythonWalk* walk, PythonWord address, PythonWord size) {
  copy_python_memory(header_of_walk(walk)->unused, address, size);
}

#define PYTHON_INLINE static __always_inline
#include "../../../python/walk_steps.h"

__noinline int take_python_step(__u32 scratch_index) {
  struct Scratch* scratch = bpf_map_lookup_elem(&python_scratch, &scratch_index);
  return scratch != NULL && python_step(&scratch->walk);
}

enum { StepsAtOnce = 64 };

__noinline int take_python_steps(__u32 scratch_index) {
#pragma nounroll
  for (int i = 0; i < StepsAtOnce; ++i) {
    if (!take_python_step(scratch_index)) return 0;
  }
  return 1;
}

// `time` and `tid` tell rsvp which stack the frames belong to. Returns how many reads that took.
__noinline int send_python_frames(__u32 scratch_index, __u64 time, __s32 pid, __s32 tid, int is_for_wait) {
  const struct BpfPython* python = bpf_map_lookup_elem(&pythons, &pid);
  if (python == NULL) return 0;
  struct Scratch* scratch = bpf_map_lookup_elem(&python_scratch, &scratch_index);
  if (scratch == NULL || !has_room_for_script()) return 0;
  struct PythonWalk* walk = &scratch->walk;
  scratch->header = (struct BpfHeader){
      .time = time, .pid = pid, .tid = tid, .kind = BpfScriptWalked, .unused = scratch_index};
  walk->runtime = python->runtime;
  walk->thread_block = thread_pointer_of(current_task());
  __u64* last_state = slot_for(key_in_process(walk, walk->thread_block));
  if (last_state == NULL) return 0;
  walk->state = *last_state;

  python_begin(walk);
#pragma nounroll
  for (int i = 0; i < PythonMostSteps / StepsAtOnce; ++i) {
    if (!take_python_steps(scratch_index)) break;
  }
  // A program that can be preempted may have lost its scratch to another thread.
  if (walk->phase != PythonDone || scratch->header.tid != tid) return 0;
  *last_state = walk->state;
  const __u64 count = walk->count;
  const int reads = (int)walk->reads;
  if (count == 0 || count > PythonMostEntries) return reads;
  if (is_for_wait) python_find_gil_holder(walk);

  // The record is put together in place: the words before the result are no longer needed.
  struct BpfScriptFrames* record = (struct BpfScriptFrames*)walk->entries - 1;
  record->header = scratch->header;
  bpf_ringbuf_output(&SCRIPT_RING, record, sizeof *record + count * sizeof(struct PythonEntry),
                     BPF_RB_NO_WAKEUP);
  return reads;
}
