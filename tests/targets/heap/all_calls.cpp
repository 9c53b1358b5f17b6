// Each function whose name begins with "keeps" holds a number of megabytes at the end, and each that begins
// with "frees" holds none. The pauses keep the sampling interval far below a megabyte.

#include <malloc.h>
#include <sys/mman.h>

#include <array>
#include <new>
#include <thread>

#include "../target.h"

namespace {

constexpr std::size_t kMiB = 1 << 20;
constexpr std::align_val_t kAlignment{256};

void* used(void* block) {
  asm volatile("" : "+r"(block) : : "memory");
  usleep(1000);
  return block;
}

char* map(std::size_t size, int protection = PROT_READ | PROT_WRITE) {
  return static_cast<char*>(mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

}  // namespace

// clang-format off
extern "C" {
FRAME void keeps_1_malloc() { used(malloc(kMiB)); }
FRAME void keeps_2_calloc() { used(calloc(2, kMiB)); }
FRAME void keeps_3_realloc() { used(realloc(used(malloc(kMiB)), 3 * kMiB)); }
FRAME void keeps_1_realloc_of_null() { used(realloc(used(nullptr), kMiB)); }
FRAME void keeps_2_reallocarray() { used(reallocarray(used(malloc(kMiB)), 2, kMiB)); }
FRAME void keeps_1_aligned_alloc() { used(aligned_alloc(4096, kMiB)); }
FRAME void keeps_1_memalign() { used(memalign(4096, kMiB)); }
FRAME void keeps_1_valloc() { used(valloc(kMiB)); }
FRAME void keeps_1_new() { used(new std::array<char, kMiB>); }
FRAME void keeps_1_new_array() { used(new (std::nothrow) char[kMiB]); }
FRAME void keeps_1_aligned_new() { used(operator new(kMiB, kAlignment)); }
FRAME void keeps_1_mmap() { used(map(kMiB)); }
FRAME void keeps_4_mremap() { used(mremap(used(map(kMiB)), kMiB, 4 * kMiB, MREMAP_MAYMOVE)); }
FRAME void keeps_3_around_a_hole() { munmap(static_cast<char*>(used(map(4 * kMiB))) + kMiB, kMiB); }
FRAME void frees_malloc() { free(used(malloc(kMiB))); }
FRAME void frees_new() { operator delete(used(operator new(kMiB))); }
FRAME void frees_new_array() { operator delete[](used(operator new[](kMiB))); }
FRAME void frees_aligned_new() { operator delete(used(operator new(kMiB, kAlignment)), kAlignment); }
FRAME void frees_mmap() { munmap(used(map(kMiB)), kMiB); }
FRAME void frees_on_another_thread() { std::thread(free, used(malloc(kMiB))).join(); }
FRAME void only_reserves() { used(map(kMiB, PROT_NONE)); }
// clang-format on

// The register for a second argument holds whatever the caller has left in it.
FRAME void frees_with_junk() {
  auto* volatile call = reinterpret_cast<void (*)(void*, long)>(reinterpret_cast<void (*)()>(free));
  call(used(malloc(kMiB)), -1);
}

FRAME void keeps_1_posix_memalign() {
  void* block = nullptr;
  if (posix_memalign(&block, 4096, kMiB) == 0) used(block);
}

FRAME void keeps_1_when_realloc_fails() {
  volatile std::size_t too_much = std::size_t{1} << 62U;
  used(realloc(used(malloc(kMiB)), too_much));
}
}

int main() {
  meet_test();
  for (const auto call : {keeps_1_malloc,
                          keeps_2_calloc,
                          keeps_3_realloc,
                          keeps_1_realloc_of_null,
                          keeps_2_reallocarray,
                          keeps_1_aligned_alloc,
                          keeps_1_memalign,
                          keeps_1_valloc,
                          keeps_1_new,
                          keeps_1_new_array,
                          keeps_1_aligned_new,
                          keeps_1_mmap,
                          keeps_4_mremap,
                          keeps_3_around_a_hole,
                          keeps_1_posix_memalign,
                          keeps_1_when_realloc_fails,
                          frees_malloc,
                          frees_new,
                          frees_new_array,
                          frees_aligned_new,
                          frees_mmap,
                          frees_on_another_thread,
                          frees_with_junk,
                          only_reserves})
    call();
}
