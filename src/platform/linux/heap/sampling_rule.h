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
//
// Small, middling and large blocks each have a debt and an interval of their own. Otherwise a buffer of a
// megabyte for each request would make the interval so long that a leak of small blocks got no sample.

#include <linux/types.h>

// NOLINTBEGIN(performance-enum-size, modernize-avoid-c-arrays)
enum {
  HeapDebtStep = 8000000,  // nanoseconds
  HeapSizeClasses = 3,
  HeapMostDoublings = 24,
  HeapLongestInterval = 1 << 30,
  HeapPricePerStackByte = 8,  // which bounds the copying at 125 MB a second
};

struct HeapSampling {
  __u64 least_interval;                // bytes; rsvp sets this and the price
  __u64 price;                         // nanoseconds
  __u64 spent_until[HeapSizeClasses];  // threads race for it, which only moves the rate a little
};
// NOLINTEND(performance-enum-size, modernize-avoid-c-arrays)

static inline __u64 heap_size_class(__u64 size) {
  return (size >= 1024 ? 1 : 0) + (size >= 65536 ? 1 : 0);
}

static inline __u64 heap_debt(__u64 spent_until, __u64 now) {
  return spent_until > now ? spent_until - now : 0;
}

static inline __u64 heap_interval(const volatile struct HeapSampling* sampling, __u64 size_class, __u64 now) {
  const __u64 steps = heap_debt(sampling->spent_until[size_class], now) / HeapDebtStep;
  const __u64 interval = sampling->least_interval << (steps < HeapMostDoublings ? steps : +HeapMostDoublings);
  return interval < HeapLongestInterval ? interval : +HeapLongestInterval;
}

static inline __u64 heap_is_sampled(__u64 size, __u64 interval, __u32 random) {
  return (random * interval >> 32) < size ? 1 : 0;
}

static inline void heap_pay(volatile struct HeapSampling* sampling, __u64 size_class, __u64 now,
                            __u64 stack_bytes) {
  const __u64 most = (__u64)HeapMostDoublings * HeapDebtStep;
  const __u64 debt = heap_debt(sampling->spent_until[size_class], now) + sampling->price +
                     stack_bytes * HeapPricePerStackByte;
  sampling->spent_until[size_class] = now + (debt < most ? debt : most);
}
