#pragma once

// System calls and network traffic.

#include "targets.h"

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
