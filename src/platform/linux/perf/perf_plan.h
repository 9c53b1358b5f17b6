#pragma once

#include <cstddef>

#include "base/time.h"
#include "platform/sources/budget.h"

namespace rsvp {

// Divides the Budget among the perf sources. Each source computes its own part from the same Budget, so they
// need not know of each other. The main parts are:
//
//                   descriptors   locked memory, where it is limited
//   sampling        1/2           what waits and probes leave
//   waits, probes   1/8 each      1/16 each
//   page faults     1/16          part of what sampling has for thread events
//
// Ring sizes are powers of two, and each ring locks one more page. Rings also have minimum sizes, so a plan
// can exceed a small limit. CpuRings::open() then settles for smaller rings, or fails.

// The share of waits; probes get as much again. Sampling comes first, so not all the memory may be left.
struct PerfShare {
  std::size_t descriptors = 0;
  std::size_t ring_bytes_in_all = 0;
  std::size_t ring_bytes_per_cpu = 0;  // if it all goes to one ring for each
};
PerfShare share_beside_sampling(const Budget& budget);

// Sampling prefers an EventSet for each thread, since new threads inherit it, but that takes a descriptor per
// CPU. When descriptors run out, an active thread gets a *thread event*: one event, with a ring of its own,
// that is not inherited.
struct PerfPlan {
  std::size_t shared_ring_bytes = 0;
  std::size_t event_sets = 0;
  std::size_t thread_ring_bytes = 0;
  std::size_t thread_events = 0;
};

inline constexpr std::size_t kSmallestRingBytes = 128U << 10U;

PerfPlan plan_perf(const Budget& budget, std::size_t threads, Duration period);

// Waits use two kinds of event: switches and failures. Each needs an EventSet for every
// thread, and rings of its own. A kind that does not fit in the share gets 0 bytes.
struct WaitPlan {
  std::size_t event_sets = 0;  // of each kind
  std::size_t switch_ring_bytes = 0;
  std::size_t failure_ring_bytes = 0;
};

WaitPlan plan_waits(const Budget& budget, std::size_t threads);

// Page faults get most of the memory that sampling has set aside for thread events, which few targets need.
struct FaultPlan {
  std::size_t event_sets = 0;  // of all grades together
  std::size_t coarse_ring_bytes = 0;
  std::size_t fine_ring_bytes = 0;  // none where memory is short
};

inline constexpr std::size_t kSmallestFaultRingBytes = 64U << 10U;

FaultPlan plan_faults(const Budget& budget, std::size_t threads, Duration period);

}  // namespace rsvp
