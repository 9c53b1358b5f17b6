#pragma once

// Copies the running thread's registers and stack into the stream.

#include "targets.h"
// These need the globals of the one above.
#include "object_names.h"
#include "stack_copy.h"

#define SCRIPT_RING stream
#define SCRIPT_RING_BYTES globals.stream_ring_bytes
#include "python.h"

enum {
  MostBoundedPages = 16,
  DeepestAtEveryTick = 128 << 10,
  DeepBytesPerTick = 32 << 10,
  ScriptReadsPerTick = 64,
};

// The kernel keeps the user's registers at the top of the task's kernel stack.
static __always_inline const __u64* registers_of_current(void) {
  if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs))
    return (const __u64*)bpf_task_pt_regs(bpf_get_current_task_btf());
  struct task_struct* task = current_task();
  const char* stack = BPF_CORE_READ(task, stack);
  return (const __u64*)(stack + globals.kernel_stack_bytes - bpf_core_type_size(struct pt_regs));
}

// In an exec or an exit, the registers no longer belong to the memory.
static __always_inline enum BpfPlace place_of_current(void) {
  struct task_struct* task = current_task();
  const unsigned flags = BPF_CORE_READ(task, flags);
  if (flags & FlagIoWorker) return BpfInWorker;
  if (flags & FlagExiting) return BpfInExit;
  const __s32 call = (__s32)word_at(registers_of_current() + SystemCallWord);
  return call == Execve || call == ExecveAt ? BpfInExec : BpfInProgram;
}

// The bytes from the stack pointer to the top of its stack. That is unknown for a coroutine or a signal
// stack. Those, and the very deepest, get a fixed amount.
static __noinline __u32 depth_of_current(const struct Thread* thread) {
  struct task_struct* task = current_task();
  const __u64 bottom = word_at(registers_of_current() + StackPointerWord) - BytesAboveTop;
  __u64 depth = BPF_CORE_READ(task, mm, start_stack) - bottom;
  if (depth > MostStackBytes && (thread->tid != thread->pid || thread->stack_top != 0)) {
    const __u64 pointer = thread_pointer_of(task);
    depth = (pointer != 0 && thread->stack_top != 0 ? thread->stack_top : pointer) - bottom;
  }
  return depth <= MostStackBytes ? depth : globals.unknown_stack_bytes;
}

// For all but the clock's samples. A switch holds the scheduler's lock, and so must be brief.
static __always_inline __u32 bounded_depth_of_current(const struct Thread* thread) {
  const __u32 depth = depth_of_current(thread);
  return depth < MostBoundedPages * BpfPageBytes ? depth : MostBoundedPages * BpfPageBytes;
}

static __noinline void describe_descriptor(struct BpfStack* record) {
  struct task_struct* task = current_task();
  const struct fdtable* table = BPF_CORE_READ(task, files, fdt);
  const __u32 descriptor = record->registers[FirstArgumentWord];
  if (descriptor >= BPF_CORE_READ(table, max_fds)) return;
  const struct file* file = (const struct file*)word_at((const __u64*)BPF_CORE_READ(table, fd) + descriptor);
  const struct inode* inode = BPF_CORE_READ(file, f_inode);
  record->descriptor_mode = BPF_CORE_READ(inode, i_mode);
  record->is_anonymous_file = BPF_CORE_READ(inode, i_sb, s_magic) == AnonymousInodeMagic;
  if (!record->is_anonymous_file) name_file(file, record->descriptor_mode, &record->object);
}

struct StackRequest {
  struct BpfHeader header;
  __u32 place;
  __u32 depth;
  __u32 amount;
  __u32 is_signal_handled;
  __u32 is_uninterruptible;
  __u32 script_reads;  // a result
};

static __always_inline int send_pages(void* context, const struct StackRequest* request, __u32 kind,
                                      __u32 depth, __u32 pages) {
  struct BpfStack* record = bpf_ringbuf_reserve(&stream, bytes_of_record(pages), 0);
  if (record == NULL) return 0;
  record->header = request->header;
  record->place = request->place;
  record->amount = request->amount;
  record->is_signal_handled = request->is_signal_handled;
  record->is_uninterruptible = request->is_uninterruptible;
  record->stack_bytes = depth;
  record->descriptor_mode = record->is_anonymous_file = 0;
  record->object.kind = BpfNoObject;
  record->kernel_chain_bytes = record->user_chain_bytes = 0;
  bpf_probe_read_kernel(record->registers, WordCount * sizeof(__u64), registers_of_current());
  record->system_call = (__s32)record->registers[SystemCallWord];
  if (kind == BpfBlocking) describe_descriptor(record);
  if (kind == BpfSampled && globals.takes_kernel_frames)
    record->kernel_chain_bytes =
        (__s32)bpf_get_stack(context, record->kernel_chain, sizeof record->kernel_chain, 0);
#ifndef RSVP_BPF_ARM64
  // With a link register, a chain does not show whether it has left out a leaf's caller.
  if (kind == BpfSampled && depth > 0)
    record->user_chain_bytes =
        (__s32)bpf_get_stack(context, record->user_chain, sizeof record->user_chain, BPF_F_USER_STACK);
#endif
  copy_pages(record, depth, pages);
  submit(&stream, globals.stream_ring_bytes, record, bytes_of_record(pages));
  asm volatile("" ::"i"(pages));  // keeps the compiler from joining the copies again
  return 1;
}

// False if the stream has no room. Its last eighth is kept for the records of forks and exits, and the
// quarter before that is closed to waits, which can be polled instead.
static __always_inline int send_stack(void* context, struct StackRequest* request, __u32 kind) {
  const __u32 depth = request->place == BpfInProgram ? request->depth : 0;
  const __u64 room = (__u64)globals.stream_ring_bytes / 8 * (kind == BpfBlocking ? 5 : 7);
  if (bpf_ringbuf_query(&stream, BPF_RB_AVAIL_DATA) + 2 * (__u64)depth > room) return 0;
  if (depth > 0)
    request->script_reads =
        send_python_frames(kind == BpfSignalled ? SignalScratch : UsualScratch, request->header.time,
                           request->header.pid, request->header.tid, kind == BpfBlocking);

  // A reservation's size must be a constant, so it comes in powers of two. Only what is copied is touched.
  // Each size has its own copy of the code, since the verifier is slow where paths with different sizes join.
#define SEND_IF_WITHIN(pages) \
  if (depth <= (pages) * BpfPageBytes) return send_pages(context, request, kind, depth, pages)
  if (kind != BpfSignalled) {
    SEND_IF_WITHIN(1);
    SEND_IF_WITHIN(2);
    SEND_IF_WITHIN(4);
    SEND_IF_WITHIN(8);
  }
  SEND_IF_WITHIN(MostBoundedPages);
  if (kind != BpfSampled) return 0;
  SEND_IF_WITHIN(32);
  SEND_IF_WITHIN(64);
  SEND_IF_WITHIN(128);
  SEND_IF_WITHIN(BpfMostPages);
  return 0;
}

#define SECOND 1000000000ULL

// A budget is the time up to which its credit is spent. Each use moves that on, and it may run ahead of the
// present by a limit. CPUs race for it, which costs only a little exactness.
static __always_inline __u64 debt_of(const __u64* budget, __u64 now) {
  const __u64 spent_until = *budget;
  return spent_until > now ? spent_until - now : 0;
}

// For a stack that has been sent.
static __always_inline void spend(__u64* budget, __u64 now, __u64 price, const struct StackRequest* sent) {
  *budget = now + debt_of(budget, now) + price + price * sent->depth / (64 << 10) +
            price * sent->script_reads / ScriptReadsPerTick;
}
