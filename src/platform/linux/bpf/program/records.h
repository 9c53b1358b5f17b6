#pragma once

// Sends the records that have no stack.

#include "targets.h"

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
