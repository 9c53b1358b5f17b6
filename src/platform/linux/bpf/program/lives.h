#pragma once

// Forks, execs and exits.

#include "records.h"
#include "stacks.h"

static __always_inline void pass_on_python(struct task_struct* child, __s32 parent, __s32 pid) {
  struct BpfPython* python = bpf_map_lookup_elem(&pythons, &parent);
  if (python == NULL) {
    bpf_map_delete_elem(&pythons, &pid);
    return;
  }
  python->program_start = BPF_CORE_READ(child, mm, start_code);
  if (python->program_start <= python->runtime.address &&
      python->runtime.address < BPF_CORE_READ(child, mm, start_brk))
    python->program = (__u64)BPF_CORE_READ(child, mm, exe_file, f_inode);
  bpf_map_update_elem(&pythons, &pid, python, BPF_ANY);
}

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
  if (is_process) {
    bpf_map_update_elem(&processes, &pid, &state, BPF_ANY);
    pass_on_python(task, creator->pid, pid);
  }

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

// If another program is likely to be Python, rsvp is woken to look for it, since it starts within
// milliseconds.
static __always_inline void follow_python_through_exec(struct task_struct* task, __s32 pid) {
  struct BpfPython* python = bpf_map_lookup_elem(&pythons, &pid);
  if (python != NULL && python->program == (__u64)BPF_CORE_READ(task, mm, exe_file, f_inode)) {
    const __u64 start = BPF_CORE_READ(task, mm, start_code);
    python->runtime.address += start - python->program_start;
    python->program_start = start;
    return;
  }
  __u32 name[4] = {0};
  bpf_get_current_comm(name, sizeof name);
  if (bpf_map_delete_elem(&pythons, &pid) != 0 && name[0] != ('p' | 'y' << 8 | 't' << 16 | 'h' << 24)) return;
  void* nothing = bpf_ringbuf_reserve(&stream, 8, 0);
  if (nothing != NULL) bpf_ringbuf_discard(nothing, BPF_RB_FORCE_WAKEUP);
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
  follow_python_through_exec(task, pid);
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
