#pragma once

// Context switches, and the stacks of waits.

#include "lives.h"

// Stacks of waits: 1,000 a second, and 8,000 more for the places where a thread has waited for 4 ms since
// their last stack. Those would otherwise be polled, which costs far more. Two seconds' worth can come at
// once.
#define WAIT_STACK_PRICE (SECOND / 1000)
#define LONG_WAIT_STACK_PRICE (SECOND / 8000)
#define MOST_WAIT_DEBT (2 * SECOND)
#define LONG_WAIT_US 4000

// The stack and instruction pointers, mixed. This runs at every wait, so it reads them directly if it can.
static __always_inline __u64 place_of_wait(struct task_struct* running) {
  if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs)) {
    const struct pt_regs* registers = (const struct pt_regs*)bpf_task_pt_regs(running);
#ifdef RSVP_BPF_ARM64
    return registers->sp * 31 + registers->pc;
#else
    return registers->sp * 31 + registers->ip;
#endif
  }
  const __u64* registers = registers_of_current();
  return word_at(registers + StackPointerWord) * 31 + word_at(registers + InstructionPointerWord);
}

// A wait's length is unknown when it begins, and its stack is out of reach when it ends. So the choice goes
// by the earlier waits at the same place. False if the budget refuses.
static __always_inline int send_wait_stack(void* context, struct task_struct* task, struct Thread* thread,
                                           __u32 kind, __u64 now) {
  const __u32 site = (place_of_wait(task) * 0x9e3779b97f4a7c15ULL >> 32) % WaitSites;
  thread->site = site;
  thread->blocked_at = now;
  const int is_long = thread->waited_us[site] >= LONG_WAIT_US;
  __u64* budget = is_long ? &globals.long_wait_budget : &globals.wait_budget;
  if (debt_of(budget, now) > MOST_WAIT_DEBT) return 0;
  if (place_of_current() != BpfInProgram) return 1;

  thread->waited_us[site] = 0;
  struct StackRequest request = {.header = header_for(thread, BpfBlocking, now - 1),
                                 .depth = bounded_depth_of_current(thread),
                                 .is_uninterruptible = kind == BpfSleptUninterruptibly};
  const int was_sent = send_stack(context, &request, BpfBlocking);
  spend(budget, now, is_long ? LONG_WAIT_STACK_PRICE : WAIT_STACK_PRICE, &request);
  return was_sent;
}

static __always_inline void leave_cpu(void* context, struct task_struct* task, struct Thread* thread,
                                      int is_preempted, __u64 now) {
  const __u32 state =
      bpf_core_field_exists(task->__state) ? task->__state : ((struct task_struct___before_5_14*)task)->state;
  if (state & TaskDead) return end_thread(task, thread, now);
  struct BpfHeader header = header_for(thread, BpfSlept, now);
  if (is_preempted || state == 0) {
    header.kind = BpfPreempted;
  } else if (state & TaskStoppedOrTraced) {
    header.kind = BpfStopped;
    header.has_no_stack = 1;
  } else {
    if ((state & (TaskUninterruptible | TaskNoLoad)) == TaskUninterruptible)
      header.kind = BpfSleptUninterruptibly;
    header.has_no_stack = !send_wait_stack(context, task, thread, header.kind, now);
  }
  send_switch(header);
}

static __always_inline void enter_cpu(struct Thread* thread, __u64 now) {
  if (thread->blocked_at != 0) {
    __u16* waited_us = &thread->waited_us[thread->site % WaitSites];
    const __u64 sum = *waited_us + (now - thread->blocked_at) / 1024;
    *waited_us = sum < 0xffff ? sum : 0xffff;
    thread->blocked_at = 0;
  }
  thread->left_cpu_at = 0;
  send_switch(header_for(thread, BpfRan, now));
}

// Some kernels leave out a switch now and then, so that a thread leaves a CPU that it was not seen to get.
// The scheduler knows for how long it has run, though not for a realtime thread.
static __always_inline __u64 unseen_entry_time(const struct task_struct* task, const struct Thread* thread,
                                               __u64 now) {
  const __u64 ran = task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime;
  const __u64 before_stack = now - 2;
  return ran < before_stack - thread->left_cpu_at ? before_stack - ran : before_stack;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64* context) {
  struct BpfCpu* cpu = this_cpu();
  if (cpu == NULL) return 0;
  cpu->runs_target = cpu->queued_packet = 0;

  __u64 now = 0;
  struct Thread* thread = thread_of((struct task_struct*)context[2]);
  if (thread != NULL) {
    cpu->runs_target = 1;
    now = bpf_ktime_get_ns();
    enter_cpu(thread, now);
  }
  thread = thread_of((struct task_struct*)context[1]);
  if (thread == NULL) return 0;
  struct task_struct* task = (struct task_struct*)context[1];
  if (now == 0) now = bpf_ktime_get_ns();
  if (thread->left_cpu_at != 0) enter_cpu(thread, unseen_entry_time(task, thread, now));
  thread->left_cpu_at = now;
  leave_cpu(context, task, thread, (__u8)context[0], now);
  return 0;
}
