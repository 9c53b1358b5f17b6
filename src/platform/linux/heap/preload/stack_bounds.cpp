// How much of a stack can be copied without a fault. A coroutine or a signal handler may run on a stack of
// its own, with unmapped memory above it. So the copy goes up to the top of the thread's stack only if the
// stack pointer is nearer to it than that stack is long, and otherwise to the end of the page.

#include <pthread.h>

#include <algorithm>

#include "platform/linux/heap/preload/sampler.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the loader defines it
extern "C" void* __libc_stack_end;

namespace rsvp::preload {
namespace {

constexpr std::uintptr_t kSmallestPage = 4096;
// The kernel keeps this much below the first thread's stack free of other mappings, whatever its limit.
constexpr std::uintptr_t kGapForFirstStack = 64 << 20;
// glibc puts a thread's descriptor, to which pthread_self() points, into the top of its stack.
constexpr std::uintptr_t kAboveThreadPointer = 8 << 10;

// For a thread that pthread_create() did not start, as with thrd_create().
constexpr std::size_t kShortestStack = 16 << 10;

// What a new thread needs to begin. Allocating it would give an arena to a thread that may need none.
struct ThreadStart {
  std::atomic<bool> is_taken;
  void* (*run)(void*);
  void* argument;
  std::size_t stack_size;
};

constinit decltype(pthread_create)* next_pthread_create = nullptr;
constinit pthread_t first_thread = 0;
constinit std::array<ThreadStart, 256> thread_starts{};

std::size_t stack_size_of(const pthread_attr_t* attributes) {
  pthread_attr_t usual;
  pthread_attr_init(&usual);
  std::size_t size = 0;
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &usual, &size);
  pthread_attr_destroy(&usual);
  return size;
}

// It ends with a jump, and so leaves no frame.
void* begin_thread(void* taken) {
  ThreadStart& start = *static_cast<ThreadStart*>(taken);
  const auto [run, argument] = std::pair(start.run, start.argument);
  this_thread.stack_size = start.stack_size;
  start.is_taken = false;
  return run(argument);
}

// 0 if the address is not surely on the running thread's stack.
std::uintptr_t top_above(std::uintptr_t address) {
  const bool is_first = pthread_self() == first_thread;
  const std::uintptr_t top = is_first ? reinterpret_cast<std::uintptr_t>(__libc_stack_end) : pthread_self();
  const std::size_t size =
      is_first ? kGapForFirstStack : std::max(this_thread.stack_size, kShortestStack) - kAboveThreadPointer;
  return top - address < size ? top : 0;
}

}  // namespace

void find_stack_bounds() {
  find_next(next_pthread_create, "pthread_create");
  first_thread = pthread_self();
}

std::uintptr_t end_of_readable_stack(std::uintptr_t stack_pointer) {
  const std::uintptr_t top = stack_pointer >= this_thread.lowest_readable ? top_above(stack_pointer) : 0;
  return top != 0 ? top : (stack_pointer | (kSmallestPage - 1)) + 1;
}

// A coroutine's stack may be an array on the thread's, with a guard page above it.
void note_unreadable(std::uintptr_t begin, std::size_t size) {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (begin > here && begin < top_above(here))
    this_thread.lowest_readable = std::max(this_thread.lowest_readable, begin + size);
}

RSVP_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attr, void* (*routine)(void*),
                               void* arg) noexcept {
  start();
  for (ThreadStart& taken : thread_starts) {
    if (taken.is_taken.exchange(true)) continue;
    taken.run = routine;
    taken.argument = arg;
    taken.stack_size = stack_size_of(attr);
    const int error = next_pthread_create(thread, attr, begin_thread, &taken);
    if (error != 0) taken.is_taken = false;
    return error;
  }
  return next_pthread_create(thread, attr, routine, arg);
}

}  // namespace rsvp::preload
