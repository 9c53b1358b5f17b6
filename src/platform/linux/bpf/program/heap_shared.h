#pragma once

// What heap.bpf.c and rsvp exchange. It is compiled both as C and as C++.

#include "../../heap/sampling_rule.h"
#include "shared.h"

// NOLINTBEGIN(performance-enum-size)

enum { BpfMostBlocks = 131072 };

struct BpfHeapGlobals {
  // Set by rsvp.
  __u32 pid_namespace;
  __u32 ring_bytes;
  __u64 counts_since;  // calls outside this time are ignored
  __u64 counts_until;
  __u64 burst_weight;  // how many times its length a burst stands for, in 256ths; 0 while frees are followed
  struct HeapSampling sampling;

  __u64 lost;
};

// In the order of AllocatorCall.
enum BpfAllocatorCall {
  BpfMalloc,
  BpfCalloc,
  BpfRealloc,
  BpfReallocArray,
  BpfMemalign,
  BpfPosixMemalign,
  BpfMmap,
  BpfReturn,
  BpfReturnThroughMemset,
  BpfFree,
  BpfMunmap,
  BpfMremap,
  BpfPreloadedSample,
};

struct BpfSiteKey {
  __u64 address;
  __s64 pid;
};

struct BpfSite {
  __u64 call;
  __u64 nanoseconds;  // that a trap there takes
  __u64 was_hit;      // rsvp clears it
};

// In the order of HeapRecord::Kind.
enum BpfHeapKind { BpfBlockAllocated = 1, BpfRangeMapped, BpfBlockFreed, BpfRangeUnmapped };

// A BpfStack may follow it.
struct BpfHeapRecord {
  struct BpfHeader header;
  __u64 address;
  __u64 size;
  __u64 moved_to;
  __u64 moved_size;
  __u64 caller;
  __u64 interval;
  __u64 burst_weight;
};

// NOLINTEND(performance-enum-size)
