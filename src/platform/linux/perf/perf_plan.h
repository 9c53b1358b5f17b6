#pragma once

#include <cstddef>

#include "base/time.h"
#include "platform/sources/budget.h"

namespace rsvp {

// What waits may take, and probes as much again. Sampling comes first, so the memory may not all be there.
struct PerfShare {
  std::size_t descriptors = 0;
  std::size_t ring_bytes_in_all = 0;
  std::size_t ring_bytes_per_cpu = 0;  // if it all goes to one ring for each
};
PerfShare share_beside_sampling(const Budget& budget);

// A thread is watched in one of two ways. A *family* has an event on every CPU. Those write to one shared
// ring per CPU, and the kernel hands them on to the threads it creates. That is best, but takes a descriptor
// per CPU. When descriptors run out, a thread that is active gets a *single* event with a ring of its own.
struct PerfPlan {
  std::size_t shared_ring_bytes = 0;
  std::size_t event_sets = 0;
  std::size_t thread_ring_bytes = 0;
  std::size_t thread_events = 0;
};

inline constexpr std::size_t kSmallestRingBytes = 128U << 10U;

PerfPlan plan_perf(const Budget& budget, std::size_t threads, Duration period);

// Three kinds of event follow waits. Each needs a family for every thread, and rings of its own. A kind for
// which the share has no room gets no bytes.
struct WaitPlan {
  std::size_t event_sets = 0;  // of each kind
  std::size_t switch_ring_bytes = 0;
  std::size_t failure_ring_bytes = 0;
  std::size_t stack_ring_bytes = 0;
};

WaitPlan plan_waits(const Budget& budget, std::size_t threads);

// Page faults get most of the memory that sampling has set aside for singles, which few targets need.
struct FaultPlan {
  std::size_t event_sets = 0;  // of all grades together
  std::size_t coarse_ring_bytes = 0;
  std::size_t fine_ring_bytes = 0;  // none where memory is short
};

inline constexpr std::size_t kSmallestFaultRingBytes = 64U << 10U;

FaultPlan plan_faults(const Budget& budget, std::size_t threads, Duration period);

}  // namespace rsvp
