#pragma once

// Leaves a symbol at one instruction, so that a test can ask readelf for its address.
#define MARK(name) __asm__ volatile("mark_" #name "_%=: nop" ::: "memory")

#define INLINED static inline __attribute__((always_inline))
#define NOT_INLINED __attribute__((noinline))
