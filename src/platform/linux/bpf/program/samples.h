#pragma once

// Stacks at the ticks of the clock, at page faults and at signals.

#include "stacks.h"

#define FAULT_STACK_PRICE (SECOND / 300)
#define HANDLED_SIGNAL_PRICE (SECOND / 200)

SEC("perf_event")
int on_clock(void* context) {
  struct Thread* thread = thread_of(current_task());
  struct BpfCpu* cpu = this_cpu();
  if (thread == NULL || cpu == NULL) return 0;
  cpu->unsampled_worth += globals.tick_worth;
  if (cpu->unsampled_worth < BpfWholeSample / 2) return 0;
  cpu->unsampled_worth -= BpfWholeSample;
  struct StackRequest request = {.place = place_of_current()};
  if (request.place == BpfInProgram) request.depth = depth_of_current(thread);

  // A very deep stack is copied only at every few ticks, and counts for them all.
  request.amount = request.depth > DeepestAtEveryTick ? request.depth / DeepBytesPerTick + 1 : 1;
  // So is a thread whose Python frames take long to read. That goes by a slow average, since a choice that
  // followed the last stack would take time from the deep stacks and give it to those after them.
  const __u32 script_ticks = thread->script_reads / (ScriptReadsAveraged * ScriptReadsPerTick) + 1;
  if (script_ticks > request.amount || thread->unsampled_ticks > 0) {
    if (++thread->unsampled_ticks < script_ticks) return 0;
    request.amount = thread->unsampled_ticks;
    thread->unsampled_ticks = 0;
  } else if (request.amount > 1 && ++cpu->deep_ticks % request.amount != 0) {
    return 0;
  }
  request.header = header_for(thread, BpfSampled, bpf_ktime_get_ns());
  if (!send_stack(context, &request, BpfSampled)) __sync_fetch_and_add(&globals.lost_samples, request.amount);
  thread->script_reads += request.script_reads - thread->script_reads / ScriptReadsAveraged;
  return 0;
}

// The less is left of the budget, the fewer faults are sampled, and the more each sample stands for.
SEC("perf_event")
int on_page_fault(void* context) {
  const struct Thread* thread = thread_of(current_task());
  struct BpfCpu* cpu = this_cpu();
  if (thread == NULL || cpu == NULL) return 0;
  const __u64 now = bpf_ktime_get_ns();
  const __u64 debt = debt_of(&globals.fault_budget, now);
  // A period is cut short only after a calm, since the faults that it has counted then get no sample.
  if (debt == 0 && cpu->fault_period != BpfFaultPeriod) {
    cpu->fault_period = BpfFaultPeriod;
    cpu->unsampled_faults = 0;
  }
  const __u32 period = cpu->fault_period != 0 ? cpu->fault_period : BpfFaultPeriod;
  cpu->unsampled_faults += BpfFaultPeriod;
  if (cpu->unsampled_faults < period) return 0;
  cpu->unsampled_faults -= period;
  cpu->fault_period = debt < SECOND       ? BpfFaultPeriod
                      : debt < 3 * SECOND ? BpfCoarseFaultPeriod
                                          : BpfBurstFaultPeriod;
  if (place_of_current() != BpfInProgram) return 0;
  struct StackRequest request = {.header = header_for(thread, BpfFaulted, now),
                                 .depth = bounded_depth_of_current(thread),
                                 .amount = period};
  send_stack(context, &request, BpfFaulted);
  if (debt < 4 * SECOND) spend(&globals.fault_budget, now, FAULT_STACK_PRICE, &request);
  return 0;
}

SEC("raw_tp/signal_deliver")
int on_signal(struct bpf_raw_tracepoint_args* context) {
  const __u32 signal = context->args[0];
  if (signal >= 32 || (globals.failure_signals >> signal & 1) == 0) return 0;
  const struct Thread* thread = thread_of(current_task());
  if (thread == NULL) return 0;
  const __u64 now = bpf_ktime_get_ns();
  const struct k_sigaction* action = (const struct k_sigaction*)context->args[2];
  struct StackRequest request = {.header = header_for(thread, BpfSignalled, now),
                                 .depth = bounded_depth_of_current(thread),
                                 .amount = signal,
                                 .is_signal_handled = BPF_CORE_READ(action, sa.sa_handler) != NULL};
  // Some runtimes handle thousands a second.
  if (request.is_signal_handled && debt_of(&globals.signal_budget, now) > 10 * SECOND) return 0;
  send_stack(context, &request, BpfSignalled);
  if (request.is_signal_handled) spend(&globals.signal_budget, now, HANDLED_SIGNAL_PRICE, &request);
  return 0;
}
