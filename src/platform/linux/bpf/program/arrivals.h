#pragma once

// When the unread bytes of each socket arrived.
//
// That happens in an interrupt or in the sender, and often before the socket is accepted, so nothing says
// whose socket it is. The time is therefore noted for all sockets of the machine, in a cache that needs no
// lock and no removal. It is read only for the target's. A socket that is missing has an unknown time.

#include "targets.h"

enum { ArrivalSets = 1 << 15, ArrivalWays = 4, TakenBeforeTheNote = 1 };

struct Arrival {
  __u32 tag;
  // TCP: the sequence number of the first of those bytes. Unix: the low half of the time of the latest bytes,
  // whose lowest bit is TakenBeforeTheNote.
  __u32 mark;
  __u64 time;
};

struct ArrivalSet {
  struct Arrival ways[ArrivalWays];
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, ArrivalSets);
  __uint(map_flags, BPF_F_MMAPABLE);  // which puts each set into one line of the CPU's cache
  __type(key, __u32);
  __type(value, struct ArrivalSet);
} arrivals SEC(".maps");

static __always_inline __u64 hash_of_number(__u64 number) {
  return (number ^ globals.salt) * 0x9e3779b97f4a7c15ULL;
}

// The verifier allows no arithmetic on a typed pointer, but takes the difference of two pointers for a
// number. A Unix socket must hash as it does when its peer gives its address, which takes the slower way of
// the helper.
static __always_inline __u64 hash_of(const struct sock* socket, int is_unix) {
  __u64 number = (__u64)socket;
  if (is_unix) {
    __u64 address = 0;
    bpf_probe_read_kernel(&address, sizeof address, &number);
    return hash_of_number(address);
  }
  asm("%0 -= %1" : "+r"(number) : "r"(&globals));
  return hash_of_number(number);
}

// If the socket has none, `adds` gives it the oldest of its set.
static __always_inline struct Arrival* arrival_of(__u64 hash, int adds) {
  const __u32 index = hash >> 49;
  const __u32 tag = hash >> 17;
  struct ArrivalSet* set = bpf_map_lookup_elem(&arrivals, &index);
  if (set == NULL) return NULL;
  struct Arrival* oldest = &set->ways[0];
#pragma unroll
  for (int i = 0; i < ArrivalWays; ++i) {
    if (set->ways[i].tag == tag) return &set->ways[i];
    if (adds && set->ways[i].time < oldest->time) oldest = &set->ways[i];
  }
  if (!adds) return NULL;
  *oldest = (struct Arrival){.tag = tag};
  return oldest;
}

static __always_inline void note_arrival(struct sock* socket) {
  if (socket->sk_type != StreamType || socket->__sk_common.skc_state == TcpListening) return;
  const int is_unix = socket->__sk_common.skc_family == UnixFamily;
  const struct tcp_sock* tcp = is_unix ? NULL : bpf_skc_to_tcp_sock(socket);
  struct Arrival* arrival = is_unix || tcp != NULL ? arrival_of(hash_of(socket, is_unix), 1) : NULL;
  if (arrival == NULL) return;
  if (tcp != NULL) {
    if (arrival->time != 0 && arrival->mark == tcp->copied_seq) return;
    arrival->mark = tcp->copied_seq;
    arrival->time = tcp->tcp_clock_cache;
    return;
  }
  // A Unix socket is not locked here, so its reader may have taken the bytes already.
  const __u64 now = bpf_ktime_get_ns();
  const __u32 pieces = socket->sk_receive_queue.qlen;
  arrival->mark = (now & ~TakenBeforeTheNote) | (pieces == 0 ? TakenBeforeTheNote : 0);
  if (pieces == 1 || (pieces > 1 && arrival->time == 0)) arrival->time = now;
}

// For a read that has just ended. 0 if unknown.
static __always_inline __u64 arrival_time(const struct sock* socket, const struct tcp_sock* tcp) {
  enum { MostUnreadBytes = 1 << 26 };
  struct Arrival* arrival = arrival_of(hash_of(socket, tcp == NULL), 0);
  if (arrival == NULL) return 0;
  const __u64 time = arrival->time;
  // The second packet of a request often arrives during the read of the first, and has then taken its place.
  if (tcp != NULL) return tcp->copied_seq - arrival->mark < MostUnreadBytes ? time : 0;
  if (socket->sk_receive_queue.qlen == 0) arrival->time = 0;
  return time != 0 ? time : bpf_ktime_get_ns();  // the reader was quicker than the sender's note
}

// For a write that has just ended. A local client can take the writer's CPU, read the reply and send its next
// request before the write returns, so the present time would be too late.
static __always_inline __u64 departure_time(const struct sock* socket, const struct tcp_sock* tcp,
                                            const struct sock* unix_peer) {
  const int has_left = tcp != NULL && tcp->snd_nxt == tcp->write_seq;
  if (has_left && socket->sk_pacing_status == 0) return tcp->tcp_wstamp_ns;
  const __u64 now = bpf_ktime_get_ns();
  // With pacing, that is the time at which the next packet may leave.
  if (has_left && tcp->tcp_wstamp_ns < now) return tcp->tcp_wstamp_ns;
  const struct Arrival* arrival = tcp == NULL ? arrival_of(hash_of_number((__u64)unix_peer), 0) : NULL;
  const __s32 age = arrival != NULL ? (__s32)((__u32)now - arrival->mark) : 0;
  const __u64 departure = age > 0 ? now - age : now;
  // An interrupt can delay the note until the client has read the reply and sent its next request. That is no
  // sign of pipelining, so the request is taken to follow the reply.
  if (arrival != NULL && (arrival->mark & TakenBeforeTheNote) != 0) {
    struct Arrival* next = arrival_of(hash_of(socket, 1), 0);
    if (next != NULL && next->time != 0 && next->time < departure) next->time = departure;
  }
  return departure;
}
