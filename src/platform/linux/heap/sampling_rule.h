#pragma once

// How allocations are sampled, both in the preloaded sampler and in BPF. It is compiled as C and as C++.
//
// Each call is sampled with the chance size / interval, or for sure if its block is larger. A sample then
// stands for `interval` bytes, or for its own size. That is unbiased however the interval changes, as long as
// it is fixed before the draw.
//
// The interval has to follow a burst within microseconds, so the sampling code sets it and not rsvp. Each
// sample adds its price to a debt that the passing of time pays off, and the interval doubles with each step
// of debt. It therefore settles where samples come once in each `price`.

#include <linux/types.h>

// NOLINTBEGIN(performance-enum-size)
enum {
  HeapDebtStep = 8000000,  // nanoseconds
  HeapMostDoublings = 24,
  HeapLongestInterval = 1 << 30,
  HeapPricePerStackByte = 8,  // which bounds the copying at 125 MB a second
};
// NOLINTEND(performance-enum-size)

struct HeapSampling {
  __u64 least_interval;  // bytes; rsvp sets this and the price
  __u64 price;           // nanoseconds
  __u64 spent_until;     // threads race for it, which only moves the rate a little
};

static inline __u64 heap_debt(__u64 spent_until, __u64 now) {
  return spent_until > now ? spent_until - now : 0;
}

static inline __u64 heap_interval(const volatile struct HeapSampling* sampling, __u64 now) {
  const __u64 steps = heap_debt(sampling->spent_until, now) / HeapDebtStep;
  const __u64 interval = sampling->least_interval << (steps < HeapMostDoublings ? steps : +HeapMostDoublings);
  return interval < HeapLongestInterval ? interval : +HeapLongestInterval;
}

static inline __u64 heap_is_sampled(__u64 size, __u64 interval, __u32 random) {
  return (random * interval >> 32) < size ? 1 : 0;
}

static inline void heap_pay(volatile struct HeapSampling* sampling, __u64 now, __u64 stack_bytes) {
  const __u64 most = (__u64)HeapMostDoublings * HeapDebtStep;
  const __u64 debt =
      heap_debt(sampling->spent_until, now) + sampling->price + stack_bytes * HeapPricePerStackByte;
  sampling->spent_until = now + (debt < most ? debt : most);
}
