// The BPF programs. They filter, copy and count, and leave all else to rsvp. Each begins by asking whether
// the task is the target's, so that no other program's memory or registers are read.

#include "stacks.h"

// The kernel lets only programs with a licence like this one read user memory.
char licence[] SEC("license") = "Dual MIT/GPL";

#define SECOND 1000000000ULL

// Stacks of waits: 2,000 a second, and two seconds' worth at once. The second half of that is kept for the
// places where a thread has waited for 4 ms since their last stack.
#define WAIT_STACK_PRICE (SECOND / 2000)
#define MOST_WAIT_DEBT (2 * SECOND)
#define LONG_WAIT_US 4000

#define FAULT_STACK_PRICE (SECOND / 300)
#define HANDLED_SIGNAL_PRICE (SECOND / 200)

static __always_inline void send_to_switches(const void* record, __u64 bytes, __u64 time) {
  const __u32 cpu = bpf_get_smp_processor_id();
  void* ring = bpf_map_lookup_elem(&switch_rings, &cpu);
  void* copy = ring != NULL ? bpf_ringbuf_reserve(ring, bytes, 0) : NULL;
  if (copy == NULL) {
    if (globals.switches_lost_at == 0) globals.switches_lost_at = time;
    return;
  }
  __builtin_memcpy(__builtin_assume_aligned(copy, 8), __builtin_assume_aligned(record, 8), bytes);
  submit(ring, globals.switch_ring_bytes, copy, bytes);
}

static __always_inline void send_switch(struct BpfHeader header) {
  send_to_switches(&header, sizeof header, header.time);
}

static __always_inline void* reserve_in_stream(__u64 bytes) {
  void* record = bpf_ringbuf_reserve(&stream, bytes, 0);
  if (record == NULL) __sync_fetch_and_add(&globals.lost_records, 1);
  return record;
}

static __always_inline void send_to_both(struct BpfHeader header) {
  send_switch(header);
  struct BpfHeader* record = reserve_in_stream(sizeof *record);
  if (record == NULL) return;
  *record = header;
  submit(&stream, globals.stream_ring_bytes, record, sizeof *record);
}

// Samples

SEC("perf_event")
int on_clock(void* context) {
  const struct Thread* thread = thread_of(current_task());
  if (thread == NULL) return 0;
  struct StackRequest request = {.place = place_of_current()};
  if (request.place == BpfInProgram) request.depth = depth_of_current(thread);

  // A very deep stack is copied only at every few ticks, and counts for them all.
  request.amount = request.depth > DeepestAtEveryTick ? request.depth / DeepBytesPerTick + 1 : 1;
  struct BpfCpu* cpu = this_cpu();
  if (request.amount > 1 && cpu != NULL && ++cpu->deep_ticks % request.amount != 0) return 0;
  request.header = header_for(thread, BpfSampled, bpf_ktime_get_ns());
  if (!send_stack(context, &request, BpfSampled)) __sync_fetch_and_add(&globals.lost_samples, request.amount);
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
  const struct StackRequest request = {.header = header_for(thread, BpfFaulted, now),
                                       .depth = bounded_depth_of_current(thread),
                                       .amount = period};
  if (debt < 4 * SECOND) spend(&globals.fault_budget, now, FAULT_STACK_PRICE, request.depth);
  send_stack(context, &request, BpfFaulted);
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
  const struct StackRequest request = {.header = header_for(thread, BpfSignalled, now),
                                       .depth = bounded_depth_of_current(thread),
                                       .amount = signal,
                                       .is_signal_handled = BPF_CORE_READ(action, sa.sa_handler) != NULL};
  // Some runtimes handle thousands a second.
  if (request.is_signal_handled) {
    if (debt_of(&globals.signal_budget, now) > 10 * SECOND) return 0;
    spend(&globals.signal_budget, now, HANDLED_SIGNAL_PRICE, request.depth);
  }
  send_stack(context, &request, BpfSignalled);
  return 0;
}

// The lives of threads

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args* context) {
  struct task_struct* task = (struct task_struct*)context->args[1];
  const struct Thread* creator = thread_of((struct task_struct*)context->args[0]);
  const __s32 pid = pid_of(task);
  const int is_process = BPF_CORE_READ(task, group_leader) == task;
  if (creator == NULL || (is_process && !globals.follows_children)) {
    if (is_process) bpf_map_delete_elem(&processes, &pid);  // its pid may have been a target's
    return 0;
  }
  const __u32 state = BpfProfiled;
  if (is_process) bpf_map_update_elem(&processes, &pid, &state, BPF_ANY);

  // Both tasks have their registers at the same place on their kernel stacks.
  struct task_struct* parent = current_task();
  const __u64* registers = registers_of_current();
  // Read through the helper, a pointer becomes a number that the verifier lets one subtract from.
  const __u64 offset = word_at((const __u64*)&registers) - (__u64)BPF_CORE_READ(parent, stack);
  const __u64 first_stack_pointer =
      word_at((const __u64*)((const char*)BPF_CORE_READ(task, stack) + offset) + StackPointerWord);
  const int goes_on_in_copy = first_stack_pointer == word_at(registers + StackPointerWord);
  const __u64 inherited_top = creator->stack_top != 0 || creator->tid == creator->pid
                                  ? creator->stack_top
                                  : thread_pointer_of(parent);
  const struct Thread* thread = add_thread(task, pid, goes_on_in_copy ? inherited_top : first_stack_pointer);
  if (thread == NULL) return 0;
  struct BpfHeader header = header_for(thread, BpfCreated, bpf_ktime_get_ns());
  header.by_pid = creator->pid;
  header.by_tid = creator->tid;
  send_to_both(header);
  return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(void) {
  struct task_struct* task = current_task();
  const __s32 pid = pid_of(task);
  __u32* state = bpf_map_lookup_elem(&processes, &pid);
  if (state != NULL) *state = BpfProfiled;
  struct Thread* thread = thread_of(task);
  struct BpfCpu* cpu = this_cpu();
  if (thread == NULL || cpu == NULL) return 0;
  cpu->runs_target = 1;
  const __u64 now = bpf_ktime_get_ns();

  // A thread that execs takes the main thread's place.
  if (thread->tid != pid) send_to_both(header_for(thread, BpfEnded, now));
  thread->tid = pid;
  thread->stack_top = 0;
  send_switch(header_for(thread, BpfRan, now));

  struct BpfExecRecord* record = globals.takes_arguments ? reserve_in_stream(sizeof *record) : NULL;
  if (record == NULL) return 0;
  record->header = header_for(thread, BpfExecuted, now);
  const __u64 begin = BPF_CORE_READ(task, mm, arg_start);
  __u64 length = BPF_CORE_READ(task, mm, arg_end) - begin;
  asm volatile("" : "+r"(length));
  if (length > BpfArgumentBytes) length = BpfArgumentBytes;
  record->length = bpf_probe_read_user(record->arguments, length, (void*)begin) == 0 ? length : 0;
  submit(&stream, globals.stream_ring_bytes, record, sizeof *record);
  return 0;
}

// At the task's very last switch, so that the work of its exit is counted too.
static __always_inline void end_thread(struct task_struct* task, const struct Thread* thread, __u64 now) {
  const __u64 key = (__u64)task;
  const struct BpfHeader header = header_for(thread, BpfExited, now);
  const int ends_process = task->signal->live.counter == 0;
  const int is_replaced = thread->tid == thread->pid && (__u64)task->group_leader != key;
  bpf_map_delete_elem(&threads, &key);
  if (is_replaced) return;  // by a thread that has execed
  if (ends_process) bpf_map_delete_elem(&processes, &header.pid);

  struct BpfHeader ended = header;
  ended.kind = BpfEnded;
  send_switch(ended);
  struct BpfExitRecord* record = reserve_in_stream(sizeof *record);
  if (record == NULL) return;
  *record = (struct BpfExitRecord){
      .header = header,
      .cpu_time = task->se.sum_exec_runtime,
      .user_ticks = task->utime,
      .system_ticks = task->stime,
      .minor_faults = task->min_flt,
      .major_faults = task->maj_flt,
      .wait_status = task->signal->flags & SignalGroupExit ? task->signal->group_exit_code : task->exit_code,
      .ends_process = ends_process};
  record->header.by_pid = pid_of(BPF_CORE_READ(task, real_parent));
  if (bpf_core_field_exists(task->ioac.read_bytes)) {
    record->disk_read_bytes = task->ioac.read_bytes;
    record->disk_written_bytes = task->ioac.write_bytes;
    record->read_bytes = task->ioac.rchar;
    record->written_bytes = task->ioac.wchar;
    record->read_calls = task->ioac.syscr;
    record->write_calls = task->ioac.syscw;
  }
  submit(&stream, globals.stream_ring_bytes, record, sizeof *record);
}

// Switches

// A wait's length is unknown when it begins, and its stack is out of reach when it ends. So the choice goes
// by the earlier waits at the same place, which the two pointers identify. False if the budget refuses.
static __always_inline int send_wait_stack(void* context, struct Thread* thread, __u32 kind, __u64 now) {
  const __u64* registers = registers_of_current();
  const __u64 place =
      word_at(registers + StackPointerWord) * 31 + word_at(registers + InstructionPointerWord);
  const __u32 site = (place * 0x9e3779b97f4a7c15ULL >> 32) % WaitSites;
  thread->site = site;
  thread->blocked_at = now;
  const __u64 limit = thread->waited_us[site] >= LONG_WAIT_US ? MOST_WAIT_DEBT : MOST_WAIT_DEBT / 2;
  if (debt_of(&globals.wait_budget, now) > limit) return 0;
  if (place_of_current() != BpfInProgram) return 1;

  thread->waited_us[site] = 0;
  const struct StackRequest request = {.header = header_for(thread, BpfBlocking, now - 1),
                                       .depth = bounded_depth_of_current(thread),
                                       .is_uninterruptible = kind == BpfSleptUninterruptibly};
  spend(&globals.wait_budget, now, WAIT_STACK_PRICE, request.depth);
  return send_stack(context, &request, BpfBlocking);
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
    header.has_no_stack = !send_wait_stack(context, thread, header.kind, now);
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
  send_switch(header_for(thread, BpfRan, now));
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
  if (thread != NULL)
    leave_cpu(context, (struct task_struct*)context[1], thread, (__u8)context[0],
              now != 0 ? now : bpf_ktime_get_ns());
  return 0;
}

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
    record.header.kind = BpfWoken;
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

// Counters

SEC("raw_tp/sys_enter")
int on_system_call(void) {
  struct BpfCpu* cpu = this_cpu();
  if (cpu == NULL) return 0;
  ++cpu->all_system_calls;
  cpu->system_calls += cpu->runs_target;
  return 0;
}

// The arguments are the socket, the call's result and its flags.
static __always_inline __u64 bytes_through_ip(const struct bpf_raw_tracepoint_args* context) {
  enum { Ipv4 = 2, Ipv6 = 10, Peek = 2 };
  const int bytes = (int)context->args[1];
  const struct sock* socket = (const struct sock*)context->args[0];
  const unsigned family = BPF_CORE_READ(socket, __sk_common.skc_family);
  return bytes > 0 && (context->args[2] & Peek) == 0 && (family == Ipv4 || family == Ipv6) ? bytes : 0;
}

SEC("raw_tp/sock_recv_length")
int on_receive(struct bpf_raw_tracepoint_args* context) {
  struct BpfCpu* cpu = this_cpu();
  if (cpu != NULL && thread_of(current_task()) != NULL) cpu->received_bytes += bytes_through_ip(context);
  return 0;
}

SEC("raw_tp/sock_send_length")
int on_send(struct bpf_raw_tracepoint_args* context) {
  struct BpfCpu* cpu = this_cpu();
  if (cpu != NULL && thread_of(current_task()) != NULL) cpu->sent_bytes += bytes_through_ip(context);
  return 0;
}
