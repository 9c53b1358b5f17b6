#pragma once

// Names the files and sockets that the target's threads use.

#include <bpf/bpf_endian.h>

#include "tasks.h"

// An accepted socket shares its listener's address, which a client that has bound itself does not.
static __always_inline int is_accepted_unix(const struct unix_address* own,
                                            const struct unix_address* peers) {
  return own != NULL && (peers == NULL || BPF_CORE_READ(own, refcnt.refs.counter) > 1);
}

// The address of a Unix socket's server, which is null for a pair of sockets.
static __always_inline const struct unix_address* unix_server_of(const struct sock* socket,
                                                                 int* is_accepted) {
  if (!bpf_core_type_exists(struct unix_sock)) return NULL;
  const struct unix_address* own = BPF_CORE_READ((const struct unix_sock*)socket, addr);
  const struct unix_sock* peer =
      (const struct unix_sock*)BPF_CORE_READ((const struct unix_sock*)socket, peer);
  const struct unix_address* peers = BPF_CORE_READ(peer, addr);
  *is_accepted = is_accepted_unix(own, peers);
  return *is_accepted ? own : peers;
}

static __noinline void name_socket(const struct sock* socket, struct BpfObjectName* name) {
  const unsigned family = BPF_CORE_READ(socket, __sk_common.skc_family);
  if (family == UnixFamily) {
    int is_accepted = 0;
    const struct unix_address* server = unix_server_of(socket, &is_accepted);
    if (server == NULL) return;
    __u64 length = BPF_CORE_READ(server, len) - sizeof(short);
    asm volatile("" : "+r"(length));
    if (length > BpfNameBytes) length = BpfNameBytes;
    name->kind = BpfUnixPath;
    name->length = length;
    const char* address = (const char*)__builtin_preserve_access_index(&server->name);
    bpf_probe_read_kernel(name->bytes, length, address + sizeof(short));
    return;
  }
  if (family != Ipv4Family && family != Ipv6Family) return;
  // An accepted socket keeps the backlog of its listener.
  if (BPF_CORE_READ(socket, sk_max_ack_backlog) != 0) {
    name->kind = BpfOwnPort;
    name->port = bpf_ntohs(BPF_CORE_READ((const struct inet_sock*)socket, inet_sport));
    return;
  }
  name->port = bpf_ntohs(BPF_CORE_READ(socket, __sk_common.skc_dport));
  if (name->port == 0) return;
  name->kind = family == Ipv4Family ? BpfIpv4Peer : BpfIpv6Peer;
  if (family == Ipv4Family) {
    bpf_core_read(name->bytes, 4, &socket->__sk_common.skc_daddr);
  } else if (bpf_core_field_exists(socket->__sk_common.skc_v6_daddr)) {
    bpf_core_read(name->bytes, 16, &socket->__sk_common.skc_v6_daddr);
  }
}

static __always_inline void name_file(const struct file* file, unsigned mode, struct BpfObjectName* name) {
  if ((mode & FileTypeBits) == SocketFileType) {
    const struct socket* socket = BPF_CORE_READ(file, private_data);
    name_socket(BPF_CORE_READ(socket, sk), name);
  } else if ((mode & FileTypeBits) == RegularFileType) {
    const long bytes =
        bpf_probe_read_kernel_str(name->bytes, BpfNameBytes, BPF_CORE_READ(file, f_path.dentry, d_name.name));
    name->kind = bytes > 0 ? BpfFile : BpfNoObject;
    name->length = bytes - 1;
  }
}
