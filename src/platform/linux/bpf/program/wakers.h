#pragma once

// Wake-ups, and who made them.

#include "records.h"
#include "stacks.h"

// It fires in whichever task is running, which is not always the waker:
//
//   fired in                                          waker
//   a task                                            that task
//   the soft interrupt that delivers its own packet   that task, through a local socket
//   any other interrupt                               none
SEC("raw_tp/sched_waking")
int on_waking(struct bpf_raw_tracepoint_args* context) {
  const struct Thread* thread = thread_of((struct task_struct*)context->args[0]);
  const struct BpfCpu* cpu = this_cpu();
  if (thread == NULL || cpu == NULL) return 0;
  struct task_struct* task = current_task();
  const __u64 running = (__u64)task;
  struct BpfOutsideWakeRecord record = {.header =
                                            header_for(thread, BpfWokenByInterrupt, bpf_ktime_get_ns())};
  if (cpu->in_device_interrupt == running || cpu->in_timer == running ||
      (cpu->in_soft_interrupt == running && cpu->packet_sender != running)) {
    send_switch(record.header);
    return 0;
  }
  const struct Thread* waker = thread_of(task);
  if (waker != NULL) {
    const __s32 call = (__s32)word_at(registers_of_current() + SystemCallWord);
    record.header.kind = call == Kill || call == TgKill ? BpfWokenBySignal : BpfWoken;
    record.header.by_pid = waker->pid;
    record.header.by_tid = waker->tid;
    send_switch(record.header);
    return 0;
  }
  // The idle task wakes nobody by itself, so that is an interrupt that has no tracepoint.
  if (BPF_CORE_READ(task, pid) != 0) record.header.kind = BpfWokenFromOutside;
  record.header.by_pid = pid_of(task);
  record.header.by_tid = tid_of(task);
  if (record.header.by_pid != 0) BPF_CORE_READ_INTO(&record.name, task, group_leader, comm);
  send_to_switches(&record, sizeof record, record.header.time);
  return 0;
}

// A program cannot portably ask whether it runs in an interrupt, so these keep track.
#define TRACK_INTERRUPT(tracepoint, field, value) \
  SEC("raw_tp/" #tracepoint)                      \
  int on_##tracepoint(void) {                     \
    struct BpfCpu* cpu = this_cpu();              \
    if (cpu != NULL) cpu->field = (value);        \
    return 0;                                     \
  }

TRACK_INTERRUPT(irq_handler_exit, in_device_interrupt, 0)
TRACK_INTERRUPT(irq_handler_entry, in_device_interrupt, bpf_get_current_task())
TRACK_INTERRUPT(hrtimer_expire_exit, in_timer, 0)
TRACK_INTERRUPT(hrtimer_expire_entry, in_timer, bpf_get_current_task())

SEC("raw_tp/softirq_exit")
int on_softirq_exit(void) {
  struct BpfCpu* cpu = this_cpu();
  if (cpu != NULL) cpu->in_soft_interrupt = cpu->packet_sender = 0;
  return 0;
}

SEC("raw_tp/softirq_entry")
int on_softirq_entry(struct bpf_raw_tracepoint_args* context) {
  struct BpfCpu* cpu = this_cpu();
  if (cpu == NULL) return 0;
  cpu->in_soft_interrupt = bpf_get_current_task();
  cpu->packet_sender = (__u32)context->args[0] == ReceiveSoftInterrupt ? cpu->queued_packet : 0;
  if (cpu->packet_sender != 0) cpu->queued_packet = 0;
  return 0;
}

// A packet for a local socket. It is delivered at once, but as if by an interrupt.
SEC("raw_tp/netif_rx")
int on_local_packet(void) {
  struct BpfCpu* cpu = this_cpu();
  const __u64 running = bpf_get_current_task();
  if (cpu != NULL && cpu->in_device_interrupt != running && cpu->in_timer != running &&
      cpu->in_soft_interrupt != running)
    cpu->queued_packet = running;
  return 0;
}
