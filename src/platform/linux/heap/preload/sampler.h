#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <utility>

#include "platform/linux/heap/channel.h"

// The library that a launched program preloads. It runs inside the target, so it keeps to these rules:
//
// - It takes no lock, allocates nothing, and never waits for rsvp. What does not fit is counted as lost.
// - After its start it makes no system call, except before an exec, so a seccomp filter cannot object to it.
// - It does not unwind. It copies the stack, and only as far as it is sure that the memory is there.
// - It leaves errno, the floating-point flags and the environment as the program would have had them.
namespace rsvp::preload {

#define RSVP_EXPORT extern "C" [[gnu::visibility("default")]]

struct ThreadState {
  std::uint64_t random;
  std::array<std::uint64_t, HeapSizeClasses> intervals;  // 0 while nothing is sampled
  std::int64_t credit;             // when it is used up, the intervals are worked out again
  std::uintptr_t lowest_readable;  // the program has protected a part of the stack below this
  std::size_t stack_size;          // 0 if it is unknown
  const void* last_block;
  bool is_in_allocator;
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState this_thread{};

// An allocator may call its own functions, or mmap(). Only the outermost call is the program's.
class InAllocator {
 public:
  InAllocator() : is_nested_(std::exchange(this_thread.is_in_allocator, true)) {}
  InAllocator(const InAllocator&) = delete;
  InAllocator& operator=(const InAllocator&) = delete;
  ~InAllocator() { this_thread.is_in_allocator = is_nested_; }

  bool is_nested() const { return is_nested_; }

 private:
  bool is_nested_;
};

// A fork wipes it, so a child starts with no sampled blocks.
struct ProcessState {
  using Bucket = std::array<std::atomic<std::uintptr_t>, heap_channel::kBucketBytes / sizeof(std::uintptr_t)>;

  std::array<Bucket, heap_channel::kBuckets> blocks;
  std::array<std::atomic<std::uint8_t>, heap_channel::kBuckets> used;  // a bit for each place in a bucket
  std::int32_t pid;  // 0 in a child that the C library did not fork, where nothing is sampled
  std::atomic<bool> has_sampled_mappings;
};

// The first two are null unless the sampler has started.
inline constinit heap_channel::Channel* channel = nullptr;
inline constinit ProcessState* process = nullptr;
inline constinit std::int32_t only_pid = 0;
// The C library's own, since a program or libfaketime may define another.
inline constinit decltype(clock_gettime)* real_clock_gettime = nullptr;

// Finds the functions that calls are passed on to, and the channel. It may be called again at any time.
void start();
// The same, and also the functions that only some allocators have.
void find_all_allocator_calls();
// Gives up the sampler's memory, in a process with one thread. False if it has none.
bool stop();
std::uint64_t now();
// False in a process that is not sampled, and soon after rsvp has ended or stopped.
bool is_being_read();

// These are called once, by start().
void find_malloc_calls();
void find_mapping_calls();
void find_exec_calls();
void find_stack_bounds();
void note_allocator(const void* function);
void prepare_for_exec(const char* channel_variable);

// The next definition of a function after this library's own.
template <class Function>
void find_next(Function*& function, const char* name, void* otherwise = nullptr) {
  void* found = dlsym(RTLD_NEXT, name);
  function = reinterpret_cast<Function*>(found != nullptr ? found : otherwise);
}

// Where the part of the running thread's stack ends that is safe to copy.
std::uintptr_t end_of_readable_stack(std::uintptr_t stack_pointer);
void note_unreadable(std::uintptr_t begin, std::size_t size);

// An entry whose place in the order is fixed, and which can be sent later.
heap_channel::Entry entry_for(heap_channel::Kind kind, std::uintptr_t address, std::size_t size = 0);
void send(const heap_channel::Entry& entry);

void renew_intervals();
void sample(heap_channel::Kind kind, std::uintptr_t address, std::size_t size, const void* caller);

[[gnu::always_inline]] inline bool is_sampled(std::size_t size) {
  constexpr std::int64_t kCreditPerCall = 1024;
  ThreadState& thread = this_thread;
  thread.credit -= static_cast<std::int64_t>(size) + kCreditPerCall;
  if (thread.credit < 0) [[unlikely]]
    renew_intervals();
  // Knuth's linear congruential generator, whose upper half is good.
  thread.random = thread.random * 6364136223846793005U + 1442695040888963407U;
  const std::uint64_t interval = thread.intervals[heap_size_class(size)];
  return heap_is_sampled(size, interval, static_cast<std::uint32_t>(thread.random >> 32U)) != 0 &&
         interval != 0;
}

inline std::size_t bucket_of(std::uintptr_t address) {
  return address * 0x9e3779b97f4a7c15U >> (64 - std::countr_zero(heap_channel::kBuckets));
}

// Only the thread that owns a block adds or removes it. Adding fails if its bucket is full, which
// leaves out under one block in a thousand even of the largest heaps.
bool remember_block(std::uintptr_t address);
[[gnu::always_inline]] inline bool forget_block(std::uintptr_t address) {
  if (process == nullptr || address == 0) return false;
  const std::size_t bucket = bucket_of(address);
  for (unsigned used = process->used[bucket].load(std::memory_order_relaxed); used != 0; used &= used - 1) {
    const int place = std::countr_zero(used);
    if (process->blocks[bucket][place].load(std::memory_order_relaxed) != address) continue;
    process->blocks[bucket][place] = 0;
    process->used[bucket] &= static_cast<std::uint8_t>(~(1U << place));
    return true;
  }
  return false;
}

}  // namespace rsvp::preload
