// The allocator's functions. Each passes its call on unchanged to the next definition, which is the program's
// own allocator.

#include <malloc.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "platform/linux/heap/preload/sampler.h"

namespace rsvp::preload {
namespace {

using heap_channel::Kind;
using std::size_t;

std::uintptr_t address_of(const void* block) {
  return reinterpret_cast<std::uintptr_t>(block);
}

[[gnu::noinline]] void send_free(const void* block) {
  send(entry_for(Kind::Freed, address_of(block)));
}

// Before the allocator has the block, since another thread may get its address at once.
[[gnu::always_inline]] inline void note_free(const void* block) {
  if (forget_block(address_of(block))) [[unlikely]]
    send_free(block);
}

[[gnu::always_inline]] inline void* note_block(void* block, size_t size, const void* caller) {
  if (block == nullptr || this_thread.is_in_allocator) return block;
  this_thread.last_block = block;
  note_free(block);  // its last owner may have freed it with a function that is not defined here
  if (is_sampled(size)) [[unlikely]]
    sample(Kind::Allocated, address_of(block), size, caller);
  return block;
}

template <class Function, class... Arguments>
[[gnu::always_inline]] inline auto pass_on(Function* const& next, Arguments... arguments) {
  if (next == nullptr) [[unlikely]]
    find_all_allocator_calls();
  const InAllocator in_allocator;
  return next(arguments...);
}

// An exception would pass through without undoing an InAllocator, since this library has no C++ runtime. So
// if the operator calls malloc, it is that call which counts.
template <class Function, class... Arguments>
[[gnu::always_inline]] inline void* pass_on_new(Function* const& next, const void* caller, size_t size,
                                                Arguments... arguments) {
  if (next == nullptr) [[unlikely]]
    find_all_allocator_calls();
  this_thread.last_block = nullptr;
  void* block = next(size, arguments...);
  return block == this_thread.last_block ? block : note_block(block, size, caller);
}

// A call that fails leaves the old block, so its free is sent only afterwards.
template <class Function, class... Arguments>
[[gnu::always_inline]] inline void* resize(Function* const& next, const void* caller, size_t size, void* old,
                                           Arguments... arguments) {
  if (!forget_block(address_of(old))) [[likely]]
    return note_block(pass_on(next, old, arguments...), size, caller);
  const heap_channel::Entry freed = entry_for(Kind::Freed, address_of(old));
  void* block = pass_on(next, old, arguments...);
  if (block != nullptr || size == 0 || !remember_block(address_of(old))) send(freed);
  return note_block(block, size, caller);
}

// The program's size is too large, if it is not known.
size_t product(size_t count, size_t size) {
  size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? ~size_t{0} : bytes;
}

}  // namespace

// Each row has a function's symbol, its parameters, and the arguments that pass them on. The C++ operators go
// by their mangled names, and take their tags as the registers that hold them.
// clang-format off
#define MALLOC_ALLOCATES(ROW) \
  ROW(malloc, (size_t size) noexcept, size) \
  ROW(valloc, (size_t size) noexcept, size) \
  ROW(pvalloc, (size_t size) noexcept, size) \
  ROW(memalign, (size_t alignment, size_t size) noexcept, alignment, size) \
  ROW(aligned_alloc, (size_t alignment, size_t size) noexcept, alignment, size)
#define MALLOC_FREES(ROW) \
  ROW(free, (void* block) noexcept, block)

#define NEW_FORMS(ROW, prefix) \
  ROW(prefix##m, (size_t size), size) \
  ROW(prefix##mRKSt9nothrow_t, (size_t size, const void* tag), size, tag) \
  ROW(prefix##mSt11align_val_t, (size_t size, size_t alignment), size, alignment) \
  ROW(prefix##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, const void* tag), size, alignment, tag)
#define DELETE_FORMS(ROW, prefix) \
  ROW(prefix##Pv, (void* block), block) \
  ROW(prefix##Pvm, (void* block, size_t size), block, size) \
  ROW(prefix##PvRKSt9nothrow_t, (void* block, const void* tag), block, tag) \
  ROW(prefix##PvSt11align_val_t, (void* block, size_t alignment), block, alignment) \
  ROW(prefix##PvmSt11align_val_t, (void* block, size_t size, size_t alignment), block, size, alignment) \
  ROW(prefix##PvSt11align_val_tRKSt9nothrow_t, (void* block, size_t alignment, const void* tag), block, alignment, tag)

#if RSVP_PRELOAD_LIBRARY == 0
#define NEWS(ROW)
#define DELETES(ROW)
#else
#define NEWS(ROW) NEW_FORMS(ROW, _Znw) NEW_FORMS(ROW, _Zna)
#define DELETES(ROW) DELETE_FORMS(ROW, _Zdl) DELETE_FORMS(ROW, _Zda)
#endif

#if RSVP_PRELOAD_LIBRARY == 2
#define ALLOCATES(ROW) MALLOC_ALLOCATES(ROW) ROW(mallocx, (size_t size, int flags), size, flags)
#define FREES(ROW) MALLOC_FREES(ROW) DELETES(ROW) \
  ROW(dallocx, (void* block, int flags), block, flags) \
  ROW(sdallocx, (void* block, size_t size, int flags), block, size, flags)
#else
#define ALLOCATES(ROW) MALLOC_ALLOCATES(ROW)
#define FREES(ROW) MALLOC_FREES(ROW) DELETES(ROW)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier, readability-identifier-naming)
#define DEFINE_ALLOCATING(name, parameters, ...) \
  static void* (*next_##name) parameters = nullptr; \
  RSVP_EXPORT void* name parameters { \
    return note_block(pass_on(next_##name, __VA_ARGS__), size, __builtin_return_address(0)); \
  }
#define DEFINE_NEW(name, parameters, ...) \
  static void* (*next_##name) parameters = nullptr; \
  RSVP_EXPORT void* name parameters { return pass_on_new(next_##name, __builtin_return_address(0), __VA_ARGS__); }
#define DEFINE_FREEING(name, parameters, ...) \
  static void (*next_##name) parameters = nullptr; \
  RSVP_EXPORT void name parameters { \
    note_free(block); \
    pass_on(next_##name, __VA_ARGS__); \
  }
ALLOCATES(DEFINE_ALLOCATING)
NEWS(DEFINE_NEW)
FREES(DEFINE_FREEING)
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier, readability-identifier-naming)
// clang-format on

static void* (*next_calloc)(size_t, size_t) = nullptr;
static void* (*next_realloc)(void*, size_t) = nullptr;
static void* (*next_reallocarray)(void*, size_t, size_t) = nullptr;
static int (*next_posix_memalign)(void**, size_t, size_t) = nullptr;

RSVP_EXPORT void* calloc(size_t nmemb, size_t size) noexcept {
  return note_block(pass_on(next_calloc, nmemb, size), nmemb * size, __builtin_return_address(0));
}

RSVP_EXPORT void* realloc(void* ptr, size_t size) noexcept {
  return resize(next_realloc, __builtin_return_address(0), size, ptr, size);
}

RSVP_EXPORT void* reallocarray(void* ptr, size_t nmemb, size_t size) noexcept {
  return resize(next_reallocarray, __builtin_return_address(0), product(nmemb, size), ptr, nmemb, size);
}

RSVP_EXPORT int posix_memalign(void** memptr, size_t alignment, size_t size) noexcept {
  const int error = pass_on(next_posix_memalign, memptr, alignment, size);
  if (error == 0) note_block(*memptr, size, __builtin_return_address(0));
  return error;
}

#if RSVP_PRELOAD_LIBRARY == 2
static void* (*next_rallocx)(void*, size_t, int) = nullptr;

RSVP_EXPORT void* rallocx(void* old, size_t size, int flags) {
  return resize(next_rallocx, __builtin_return_address(0), size, old, size, flags);
}
#endif

// The C library has all of these, so no search fails, and none allocates.
void find_malloc_calls() {
#define FIND(name, ...) find_next(next_##name, #name);
  MALLOC_ALLOCATES(FIND)
  MALLOC_FREES(FIND)
  find_next(next_calloc, "calloc");
  find_next(next_realloc, "realloc");
  find_next(next_reallocarray, "reallocarray");
  find_next(next_posix_memalign, "posix_memalign");
  note_allocator(reinterpret_cast<void*>(next_malloc));
}

// A search that fails allocates, so this must not run while the allocator is starting up and maps its memory.
// An allocator may lack an operator, which a library that is loaded later then needs.
void find_all_allocator_calls() {
  start();
#if RSVP_PRELOAD_LIBRARY > 0
  static constinit std::atomic<bool> has_searched = false;
  if (has_searched.exchange(true)) return;
  const int error = errno;
  const InAllocator in_allocator;
  void* (*const aligned_new)(size_t, size_t) = [](size_t size, size_t alignment) {
    return next_memalign(alignment, size);
  };
#define FIND_NEW(name, ...)                                                                   \
  find_next(next_##name, #name,                                                               \
            std::strstr(#name, "align_val") != nullptr ? reinterpret_cast<void*>(aligned_new) \
                                                       : reinterpret_cast<void*>(next_malloc));
#define FIND_FREEING(name, ...) find_next(next_##name, #name, reinterpret_cast<void*>(next_free));
#if RSVP_PRELOAD_LIBRARY == 2
  FIND_NEW(mallocx)
  FIND_FREEING(dallocx)
  FIND_FREEING(sdallocx)
  find_next(next_rallocx, "rallocx", reinterpret_cast<void*>(next_realloc));
#endif
  NEWS(FIND_NEW)
  DELETES(FIND_FREEING)
  dlerror();
  errno = error;
#endif
}

}  // namespace rsvp::preload
