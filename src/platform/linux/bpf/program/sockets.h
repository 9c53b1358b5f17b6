#pragma once

// The target's reads and writes on sockets, and its network traffic. No payload is touched.

#include "arrivals.h"
#include "object_names.h"
#include "records.h"

// Each server's name is sent once, and the other records have only its key.
static __noinline void describe_server(const struct sock* socket, __u32 key) {
  const __u32 cpu = bpf_get_smp_processor_id();
  void* ring = bpf_map_lookup_elem(&switch_rings, &cpu);
  struct BpfServerRecord* record = ring != NULL ? bpf_ringbuf_reserve(ring, sizeof *record, 0) : NULL;
  if (record == NULL) return;
  record->header = (struct BpfHeader){.kind = BpfServerSeen};
  record->key = key;
  record->name.kind = BpfNoObject;
  name_socket(socket, &record->name);
  submit(ring, globals.switch_ring_bytes, record, sizeof *record);
  globals.described_servers[key / 2 % BpfDescribedServers] = key;
}

static __always_inline __u32 server_key(__u64 number, int is_accepted) {
  return (__u32)(number * 0x9e3779b97f4a7c15ULL >> 33) << 1 | (is_accepted ? 1 : 0);
}

static __always_inline void identify_tcp(const struct sock* socket, const struct tcp_sock* tcp,
                                         struct BpfSocketRecord* record) {
  const struct sock_common* common = &socket->__sk_common;
  const __u32 own_port = bpf_ntohs(tcp->inet_conn.icsk_inet.inet_sport);
  const __u32 peers_port = bpf_ntohs(common->skc_dport);
  if (socket->sk_max_ack_backlog != 0) {
    record->connection = own_port << 16 | peers_port;
    record->server = server_key(own_port, 1);
    return;
  }
  __u64 address = common->skc_daddr;
  if (common->skc_family == Ipv6Family && bpf_core_field_exists(common->skc_v6_daddr)) {
#pragma unroll
    for (int i = 0; i < 4; ++i) address = address * 1000003 + common->skc_v6_daddr.in6_u.u6_addr32[i];
  }
  record->connection = peers_port << 16 | own_port;
  record->server = server_key(address << 16 | peers_port, 0);
}

static __always_inline void note_use(struct sock* socket, int bytes, __u32 kind) {
  if (bytes < 0 || (bytes == 0 && kind != BpfSocketRead)) return;
  const unsigned family = socket->__sk_common.skc_family;
  const int is_ip = family == Ipv4Family || family == Ipv6Family;
  const struct Thread* thread = is_ip || family == UnixFamily ? thread_of(current_task()) : NULL;
  struct BpfCpu* cpu = this_cpu();
  if (thread == NULL || cpu == NULL) return;
  if (is_ip && kind == BpfSocketRead) cpu->received_bytes += bytes;
  if (is_ip && kind == BpfSocketWritten) cpu->sent_bytes += bytes;
  if (socket->sk_type != StreamType) return;

  struct BpfSocketRecord record = {.pid = thread->pid,
                                   .tid = thread->tid,
                                   .socket = socket->sk_socket->file->f_inode->i_ino,
                                   .kind = bytes == 0 ? BpfSocketReadEnd : kind,
                                   .bytes = bytes < 0xffff ? bytes : 0xffff};
  const struct tcp_sock* tcp = NULL;
  const struct sock* unix_peer = NULL;
  if (is_ip) {
    tcp = bpf_skc_to_tcp_sock(socket);
    if (tcp == NULL) return;
    identify_tcp(socket, tcp, &record);
  } else {
    int is_accepted = 0;
    const struct unix_address* server = unix_server_of(socket, &is_accepted);
    if (server == NULL) return;
    unix_peer = BPF_CORE_READ((const struct unix_sock*)socket, peer);
    record.connection = (is_accepted ? hash_of(socket, 1) : hash_of_number((__u64)unix_peer)) >> 32;
    record.server = server_key((__u64)server, is_accepted);
  }
  // These are the sizes of the alert that ends a TLS connection, with the ciphers in use.
  if (kind == BpfSocketWritten && (bytes == 23 || bytes == 24 || bytes == 31))
    record.kind = BpfSocketWrittenBriefly;
  if (record.socket == 0) return;  // the kernel's own, as for a network file system
  if (globals.described_servers[record.server / 2 % BpfDescribedServers] != record.server)
    describe_server(socket, record.server);
  if (kind == BpfSocketRead) record.arrived = arrival_time(socket, tcp);
  record.time = kind == BpfSocketRead ? bpf_ktime_get_ns() : departure_time(socket, tcp, unix_peer);
  send_to_switches(&record, sizeof record, record.time);
}

// An event loop writes to a new connection only in a later turn, when nothing says for whom it does so.
SEC("tp_btf/inet_sock_set_state")
int on_tcp_state(__u64* context) {
  if ((int)context[2] != TcpSynSent) return 0;
  const struct Thread* thread = thread_of(current_task());
  if (thread == NULL) return 0;
  const struct BpfSocketRecord record = {
      .time = bpf_ktime_get_ns(),
      .pid = thread->pid,
      .tid = thread->tid,
      .socket = BPF_CORE_READ((const struct sock*)context[0], sk_socket, file, f_inode, i_ino),
      .kind = BpfSocketConnected};
  send_to_switches(&record, sizeof record, record.time);
  return 0;
}

// From Linux 6.5 on, tracepoints see every call. Their arguments are the socket, the call's result and its
// flags.

SEC("tp_btf/sk_data_ready")
int on_data_ready(__u64* context) {
  note_arrival((struct sock*)context[0]);
  return 0;
}

SEC("tp_btf/sock_recv_length")
int on_receive(__u64* context) {
  if ((context[2] & ReadsPeekOrErrors) == 0)
    note_use((struct sock*)context[0], (int)context[1], BpfSocketRead);
  return 0;
}

SEC("tp_btf/sock_send_length")
int on_send(__u64* context) {
  note_use((struct sock*)context[0], (int)context[1], BpfSocketWritten);
  return 0;
}

// Before that, the programs go on the kernel's functions. A result follows the arguments.

SEC("fentry/sock_def_readable")
int in_sock_def_readable(__u64* context) {
  note_arrival((struct sock*)context[0]);
  return 0;
}

#define AFTER_READ(function)                                                       \
  SEC("fexit/" #function)                                                          \
  int in_##function(__u64* context) {                                              \
    if ((context[3] & ReadsPeekOrErrors) == 0)                                     \
      note_use(((const struct socket*)context[0])->sk, context[4], BpfSocketRead); \
    return 0;                                                                      \
  }
#define AFTER_WRITE(function, arguments)                                                    \
  SEC("fexit/" #function)                                                                   \
  int in_##function(__u64* context) {                                                       \
    note_use(((const struct socket*)context[0])->sk, context[arguments], BpfSocketWritten); \
    return 0;                                                                               \
  }

AFTER_READ(inet_recvmsg)
AFTER_READ(inet6_recvmsg)
AFTER_READ(unix_stream_recvmsg)
AFTER_WRITE(inet_sendmsg, 3)
AFTER_WRITE(inet6_sendmsg, 3)
AFTER_WRITE(unix_stream_sendmsg, 3)
AFTER_WRITE(inet_sendpage, 5)
AFTER_WRITE(unix_stream_sendpage, 5)
