// Samples an allocator's calls. One program runs at each function's entry, where it keeps the arguments, and
// at each return instruction, where it has the result. A return probe would find the returns by itself, but
// it replaces the return address on the stack, which breaks exceptions and Go, and can kill the target.

#include "heap_shared.h"

struct BpfHeapGlobals globals;

#include "stack_copy.h"

enum { MostSites = 16384, MostCalls = 16384, MostPages = 32 };
enum { MapFixed = 0x10, MapAnonymous = 0x20 };

// A call that has taken this long has left its function in some way that has no probe.
#define LONGEST_CALL 200000000ULL

struct Call {
  __u64 began_at;
  __u64 entry;
  __u64 stack_pointer;
  __u64 call;
  __u64 size;
  __u64 old;  // a sampled block or any range that the call may end, or where posix_memalign puts its result
  __u64 old_size;
};

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, MostSites);
  __type(key, struct BpfSiteKey);
  __type(value, struct BpfSite);
} sites SEC(".maps");

// The outermost call that each thread is in, by its task's address.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, MostCalls);
  __type(key, __u64);
  __type(value, struct Call);
} calls SEC(".maps");

// The sampled blocks. rsvp removes those of a process that has ended.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, BpfMostBlocks);
  __type(key, struct BpfSiteKey);
  __type(value, __u8);
} blocks SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u64);
} trap_time SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 16);
} ring SEC(".maps");

#define SCRIPT_RING ring
#define SCRIPT_RING_BYTES globals.ring_bytes
#include "python.h"

static __always_inline void note_loss(void) {
  __sync_fetch_and_add(&globals.lost, 1);
}

static __always_inline void send(struct BpfHeapRecord* record) {
  if (bpf_ringbuf_output(&ring, record, sizeof *record, BPF_RB_NO_WAKEUP) != 0) note_loss();
}

// In place, since older kernels give a program and all of its calls only 512 bytes of stack.
static __always_inline void send_end(struct BpfHeapRecord* record, __u32 kind, const struct Call* call) {
  const __u64 now = record->header.time;
  record->header.kind = kind;
  record->header.time = call->began_at;
  record->address = call->old;
  record->size = kind == BpfRangeUnmapped ? call->old_size : 0;  // free() has no such argument
  send(record);
  record->header.time = now;
}

static __always_inline int send_with_pages(const __u64* registers, const struct BpfHeapRecord* record,
                                           __u32 depth, __u32 pages) {
  struct BpfHeapRecord* copy = bpf_ringbuf_reserve(&ring, sizeof *copy + bytes_of_record(pages), 0);
  if (copy == NULL) return 0;
  *copy = *record;
  struct BpfStack* stack = (struct BpfStack*)(copy + 1);
  stack->stack_bytes = depth;
  bpf_probe_read_kernel(stack->registers, WordCount * sizeof(__u64), registers);
  copy_pages(stack, depth, pages);
  bpf_ringbuf_submit(copy, BPF_RB_NO_WAKEUP);
  asm volatile("" ::"i"(pages));  // keeps the compiler from joining the copies again
  return 1;
}

// A reservation's size must be a constant, and so comes in powers of two.
static __always_inline int send_with_stack(const __u64* registers, const struct BpfHeapRecord* record,
                                           __u32 depth) {
  if (depth <= 2 * BpfPageBytes) return send_with_pages(registers, record, depth, 2);
  if (depth <= 4 * BpfPageBytes) return send_with_pages(registers, record, depth, 4);
  if (depth <= 8 * BpfPageBytes) return send_with_pages(registers, record, depth, 8);
  if (depth <= 16 * BpfPageBytes) return send_with_pages(registers, record, depth, 16);
  return send_with_pages(registers, record, depth, MostPages);
}

// Stacks may fill three quarters of the ring. The rest is kept for frees.
static __always_inline void send_sample(const __u64* registers, struct BpfHeapRecord* record) {
  const __u64 bottom = word_at(registers + StackPointerWord) - BytesAboveTop;
  __u64 depth = BPF_CORE_READ(current_task(), mm, start_stack) - bottom;
  if (depth > MostStackBytes) depth = thread_pointer_of(current_task()) - bottom;
  if (depth > (__u64)MostPages * BpfPageBytes) depth = (__u64)MostPages * BpfPageBytes;
  heap_pay(&globals.sampling, heap_size_class(record->size), record->header.time, depth + bytes_of_record(0));
  send_python_frames(UsualScratch, record->header.time, record->header.pid, record->header.tid, 0);
  if (bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > (__u64)globals.ring_bytes / 4 * 3 ||
      !send_with_stack(registers, record, depth))
    send(record);
}

static __always_inline int forget_block(__s64 pid, __u64 address) {
  const struct BpfSiteKey key = {address, pid};
  return bpf_map_lookup_elem(&blocks, &key) != NULL && bpf_map_delete_elem(&blocks, &key) == 0;
}

static __always_inline int remember_block(__s64 pid, __u64 address) {
  const struct BpfSiteKey key = {address, pid};
  const __u8 yes = 1;
  return bpf_map_update_elem(&blocks, &key, &yes, BPF_ANY) == 0;
}

static __always_inline void enter(const __u64* registers, struct BpfHeapRecord* base, __u64 kind) {
  const __u64 first = word_at(registers + FirstParameterWord);
  const __u64 second = word_at(registers + SecondParameterWord);
  const __u64 third = word_at(registers + ThirdParameterWord);
  struct Call call = {.began_at = base->header.time,
                      .entry = word_at(registers + InstructionPointerWord),
                      .stack_pointer = word_at(registers + StackPointerWord),
                      .call = kind,
                      .old = first,
                      .old_size = second};
  if (kind == BpfFree) {
    if (forget_block(base->header.pid, first)) send_end(base, BpfBlockFreed, &call);
    return;
  }

  // A deeper call is the allocator's own. One at the same depth is a tail call, and takes the other's place.
  const __u64 task = (__u64)current_task();
  const struct Call* outer = bpf_map_lookup_elem(&calls, &task);
  if (outer != NULL && outer->began_at >= globals.counts_since) {
    const int is_recent = call.began_at - outer->began_at < LONGEST_CALL;
    if (is_recent && call.stack_pointer < outer->stack_pointer) return;
    const int is_tail_call = call.stack_pointer == outer->stack_pointer && call.entry != outer->entry;
    if (!is_tail_call && globals.burst_weight == 0) note_loss();
    if (outer->call == BpfRealloc && outer->old != 0) remember_block(base->header.pid, outer->old);
  }

  call.size = kind == BpfMalloc                               ? first
              : kind == BpfCalloc                             ? first * second
              : kind == BpfPosixMemalign || kind == BpfMremap ? third
                                                              : second;
  if (kind == BpfReallocArray) {
    call.call = BpfRealloc;
    call.size = second * third;
  }
  if (call.call == BpfRealloc && !forget_block(base->header.pid, first)) call.old = 0;
  if (kind == BpfMmap) {
    const __u64 flags = word_at(registers + FourthParameterWord);
    if ((flags & MapFixed) == 0) call.old_size = 0;
    if ((flags & MapAnonymous) == 0 || (__u32)third == 0) call.size = 0;
  }
  bpf_map_update_elem(&calls, &task, &call, BPF_ANY);
}

// Sends the end of what the call has replaced, and returns the address of what it has made, or 0.
static __always_inline __u64 settle(struct BpfHeapRecord* record, const struct Call* call, __u64 result) {
  if (call->call == BpfPosixMemalign) {
    __u64 block = 0;
    if ((__u32)result == 0) bpf_probe_read_user(&block, sizeof block, (void*)call->old);
    return block;
  }
  if (call->call == BpfRealloc && call->old != 0 &&
      (result != 0 || call->size == 0 || !remember_block(record->header.pid, call->old)))
    send_end(record, BpfBlockFreed, call);
  if (call->call != BpfMmap && call->call != BpfMunmap && call->call != BpfMremap) return result;

  if ((call->call == BpfMunmap ? (__s32)result : (__s64)result) == -1) return 0;
  if (call->call == BpfMremap) {
    record->moved_to = result;
    record->moved_size = call->size;
  }
  if (call->old_size != 0) send_end(record, BpfRangeUnmapped, call);
  return call->call == BpfMmap ? result : 0;
}

static __always_inline void leave(const __u64* registers, struct BpfHeapRecord* record, __u64 result) {
  const __u64 task = (__u64)current_task();
  const struct Call* found = bpf_map_lookup_elem(&calls, &task);
  const __u64 stack_pointer = word_at(registers + StackPointerWord);
  if (found == NULL || found->stack_pointer != stack_pointer || found->began_at < globals.counts_since)
    return;
  const struct Call call = *found;
  bpf_map_delete_elem(&calls, &task);

  record->address = settle(record, &call, result);
  record->size = call.size;
  record->interval = heap_interval(&globals.sampling, heap_size_class(call.size), record->header.time);
  if (record->address == 0 || !heap_is_sampled(call.size, record->interval, bpf_get_prandom_u32())) return;
  record->header.kind = call.call == BpfMmap ? BpfRangeMapped : BpfBlockAllocated;
  record->burst_weight = globals.burst_weight;
  if (record->burst_weight != 0) {
    record->address = 0;
  } else if (call.call != BpfMmap && !remember_block(record->header.pid, record->address)) {
    record->address = 0;
    note_loss();
  }
#ifdef RSVP_BPF_ARM64
  record->caller = word_at(registers + LinkWord);
#else
  bpf_probe_read_user(&record->caller, sizeof record->caller, (void*)stack_pointer);
#endif
  send_sample(registers, record);
}

SEC("uprobe")
int on_allocator(const __u64* registers) {
  const struct BpfSiteKey key = {word_at(registers + InstructionPointerWord), pid_of(current_task())};
  struct BpfSite* site = bpf_map_lookup_elem(&sites, &key);
  const __u32 only = 0;
  __u64* time = bpf_map_lookup_elem(&trap_time, &only);
  if (site == NULL || time == NULL) return 0;
  if (site->call == BpfPreloadedSample) {
    send_python_frames(UsualScratch, word_at(registers + FirstParameterWord), (__s32)key.pid,
                       tid_of(current_task()), 0);
    return 0;
  }
  *time += site->nanoseconds;
  if (site->was_hit == 0) site->was_hit = 1;  // a write at each hit would make the CPUs fight over it

  struct BpfHeapRecord record = {
      .header = {.time = bpf_ktime_get_ns(), .pid = (__s32)key.pid, .tid = tid_of(current_task())}};
  if (record.header.time > globals.counts_until) return 0;
  const __u64 call = site->call;
  if (call == BpfReturn || call == BpfReturnThroughMemset) {
    leave(registers, &record, word_at(registers + (call == BpfReturn ? ResultWord : FirstParameterWord)));
  } else {
    enter(registers, &record, call);
  }
  return 0;
}

char licence[] SEC("license") = "Dual MIT/GPL";
