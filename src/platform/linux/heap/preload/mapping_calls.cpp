// Anonymous mappings that the program makes itself. Those of the allocator only hold its blocks.

#include <link.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <span>

#include "platform/linux/heap/preload/sampler.h"

namespace rsvp::preload {
namespace {

using heap_channel::Kind;
using std::size_t;

constinit decltype(mmap)* next_mmap = nullptr;
constinit decltype(munmap)* next_munmap = nullptr;
constinit decltype(mprotect)* next_mprotect = nullptr;
constinit decltype(mremap)* next_mremap = nullptr;

// An allocator also maps memory as it starts, and on its own threads.
constinit std::uintptr_t allocator_begin = 0;
constinit std::uintptr_t allocator_end = 0;

bool is_by_program(const void* caller) {
  const auto address = reinterpret_cast<std::uintptr_t>(caller);
  return !this_thread.is_in_allocator && (address < allocator_begin || address >= allocator_end);
}

// The end of a range's life takes its place in the order before the call, since another thread may get the
// addresses at once. It is sent only if the call succeeds.
class Unmapping {
 public:
  Unmapping(const void* address, size_t size, const void* caller)
      : is_wanted_(size > 0 && process != nullptr && process->has_sampled_mappings && is_by_program(caller)) {
    if (is_wanted_) entry_ = entry_for(Kind::Unmapped, reinterpret_cast<std::uintptr_t>(address), size);
  }

  void confirm(const void* moved_to = nullptr, size_t moved_size = 0) {
    entry_.moved_to = reinterpret_cast<std::uintptr_t>(moved_to);
    entry_.moved_size = moved_size;
    if (is_wanted_) send(entry_);
  }

 private:
  bool is_wanted_;
  heap_channel::Entry entry_{};
};

// Addresses that are only reserved hold no memory.
void* map(const void* caller, void* address, size_t size, int protection, int flags, int file, off_t offset) {
  if (next_mmap == nullptr) start();
  Unmapping replaced(address, (flags & MAP_FIXED) != 0 ? size : 0, caller);
  void* mapping = next_mmap(address, size, protection, flags, file, offset);
  if (mapping == MAP_FAILED) return mapping;
  replaced.confirm();
  if ((protection & PROT_READ) == 0) note_unreadable(reinterpret_cast<std::uintptr_t>(mapping), size);
  if ((flags & MAP_ANONYMOUS) != 0 && protection != PROT_NONE && is_by_program(caller) && is_sampled(size))
    sample(Kind::Mapped, reinterpret_cast<std::uintptr_t>(mapping), size, caller);
  return mapping;
}

}  // namespace

void note_allocator(const void* function) {
  const auto take_if_it_holds = [](dl_phdr_info* library, size_t /*size*/, void* address) {
    for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      const std::uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
      if (segment.p_type != PT_LOAD || reinterpret_cast<std::uintptr_t>(address) - begin >= segment.p_memsz)
        continue;
      allocator_begin = begin;
      allocator_end = begin + segment.p_memsz;
    }
    return 0;
  };
  dl_iterate_phdr(take_if_it_holds, const_cast<void*>(function));
}

void find_mapping_calls() {
  find_next(next_mmap, "mmap");
  find_next(next_munmap, "munmap");
  find_next(next_mprotect, "mprotect");
  find_next(next_mremap, "mremap");
}

RSVP_EXPORT void* mmap(void* addr, size_t len, int prot, int flags, int fd, off_t offset) noexcept {
  return map(__builtin_return_address(0), addr, len, prot, flags, fd, offset);
}

RSVP_EXPORT void* mmap64(void* addr, size_t len, int prot, int flags, int fd, off_t offset) noexcept {
  return map(__builtin_return_address(0), addr, len, prot, flags, fd, offset);
}

RSVP_EXPORT int munmap(void* addr, size_t len) noexcept {
  if (next_munmap == nullptr) start();
  Unmapping unmapping(addr, len, __builtin_return_address(0));
  const int result = next_munmap(addr, len);
  if (result == 0) unmapping.confirm();
  return result;
}

RSVP_EXPORT int mprotect(void* addr, size_t len, int prot) noexcept {
  if (next_mprotect == nullptr) start();
  if ((prot & PROT_READ) == 0) note_unreadable(reinterpret_cast<std::uintptr_t>(addr), len);
  return next_mprotect(addr, len, prot);
}

// The limit on locked memory applies to the whole address space, so the sampler could be what exceeds it. A
// program with more threads exceeds the usual limit by their stacks alone.
RSVP_EXPORT int mlockall(int flags) noexcept {
  const int error = errno;
  if (syscall(SYS_mlockall, flags) == 0) return 0;
  if (errno != ENOMEM || __libc_single_threaded == 0 || !stop()) return -1;
  errno = error;
  return static_cast<int>(syscall(SYS_mlockall, flags));
}

// Only rsvp knows whether the old range was anonymous, and sampled.
RSVP_EXPORT void* mremap(void* addr, size_t old_len, size_t new_len, int flags, ...) noexcept {
  if (next_mremap == nullptr) start();
  std::va_list more;
  va_start(more, flags);
  void* wanted = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(more, void*) : nullptr;
  va_end(more);
  Unmapping moved(addr, old_len, __builtin_return_address(0));
  void* mapping = next_mremap(addr, old_len, new_len, flags, wanted);
  if (mapping != MAP_FAILED) moved.confirm(mapping, new_len);
  return mapping;
}

}  // namespace rsvp::preload
