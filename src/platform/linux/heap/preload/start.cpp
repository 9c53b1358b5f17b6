// How the sampler starts in a new program, and in the child of a fork.

#include <elf.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "platform/linux/heap/preload/environment.h"
#include "platform/linux/heap/preload/sampler.h"

namespace rsvp::preload {
namespace {

using heap_channel::Channel;

// The id of a thread's CPU clock holds its tid, which the C library has without a system call.
std::int32_t own_tid() {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  return ~(clock >> 3);
}

// A new pid namespace begins with pid 1. Its pids would mean other processes to rsvp.
void begin_process() {
  const std::int32_t pid = own_tid();
  if (pid == 1 || (only_pid != 0 && pid != only_pid)) {
    process = nullptr;
    return;
  }
  process->pid = pid;
  this_thread.credit = 0;
  send(entry_for(heap_channel::Kind::Started, 0));
}

void begin_child() {
  if (process != nullptr) begin_process();
}

// The id may have passed to other memory, if rsvp has ended since the exec began.
Channel* attach_channel(const char* value) {
  char* token = nullptr;
  const auto id = static_cast<int>(std::strtol(value, &token, 10));
  shmid_ds status{};
  if (*token != ':' || shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz != sizeof(Channel))
    return nullptr;
  void* memory = shmat(id, nullptr, 0);
  if (memory == MAP_FAILED) return nullptr;
  if (static_cast<Channel*>(memory)->token != std::strtoull(token + 1, nullptr, 10)) {
    shmdt(memory);
    return nullptr;
  }
  // It holds the stacks of other processes.
  madvise(memory, sizeof(Channel), MADV_DONTDUMP);
  return static_cast<Channel*>(memory);
}

void connect() {
  char** variable = find_variable(environ, heap_channel::kVariable);
  channel = variable != nullptr ? attach_channel(*variable + heap_channel::kVariable.size()) : nullptr;
  if (channel == nullptr) return;
  only_pid = channel->only_pid;
  real_clock_gettime =
      reinterpret_cast<decltype(clock_gettime)*>(dlvsym(RTLD_NEXT, "clock_gettime", "GLIBC_2.17"));
  if (real_clock_gettime == nullptr) return;
  prepare_for_exec(*variable);
  auto* state = std::bit_cast<ProcessState*>(syscall(
      SYS_mmap, nullptr, sizeof(ProcessState), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L));
  if (state == MAP_FAILED || madvise(state, sizeof *state, MADV_WIPEONFORK) != 0) return;
  pthread_atfork(nullptr, nullptr, begin_child);
  process = state;
  begin_process();
}

// Returns the environment's new end.
char** remove_variable(char** variable) {
  for (; variable[1] != nullptr; ++variable) variable[0] = variable[1];
  *variable = nullptr;
  return variable;
}

// The program and its children get the environment that they would have had. exec_calls.cpp adds the sampler
// again to each program that can take it.
[[gnu::constructor]] void start_and_restore_environment() {
  find_all_allocator_calls();
  char** ours = find_variable(environ, heap_channel::kVariable);
  if (ours == nullptr) return;
  remove_variable(ours);
  char** preloads = find_variable(environ, heap_channel::kPreloadVariable);
  if (preloads == nullptr) return;
  if (char* colon = std::strchr(*preloads, ':')) {
    *preloads = colon + 1 - heap_channel::kPreloadVariable.size();
    std::ranges::copy(heap_channel::kPreloadVariable, *preloads);
    preloads = find_variable(environ, heap_channel::kSpareVariable);
  }
  // Runtimes look for the auxiliary vector just past the environment, so the gap becomes an entry of it.
  if (preloads != nullptr) remove_variable(preloads)[1] = std::bit_cast<char*>(std::uintptr_t{AT_IGNORE});
}

}  // namespace

// Other libraries' constructors run before this one's, so the first call may come from any function here.
// The earliest come from the loader, before there is an environment.
void start() {
  static constinit std::atomic<bool> has_functions = false;
  static constinit std::atomic<bool> has_connected = false;
  if (has_connected.load(std::memory_order_relaxed)) return;
  const int error = errno;
  const InAllocator in_allocator;
  if (!has_functions.exchange(true)) {
    find_malloc_calls();
    find_mapping_calls();
    find_exec_calls();
    find_stack_bounds();
  }
  if (!in_allocator.is_nested() && environ != nullptr && !has_connected.exchange(true)) connect();
  errno = error;
}

bool stop() {
  if (process == nullptr) return false;
  send(entry_for(heap_channel::Kind::Started, 0));  // its blocks will not be seen to end
  ++channel->lost;
  syscall(SYS_munmap, std::exchange(process, nullptr), sizeof(ProcessState));
  syscall(SYS_munmap, std::exchange(channel, nullptr), sizeof(Channel));
  return true;
}

heap_channel::Entry entry_for(heap_channel::Kind kind, std::uintptr_t address, std::size_t size) {
  return {.order = channel->next_order++,
          .time = now(),
          .address = address,
          .size = size,
          .pid = process->pid,
          .tid = own_tid(),
          .first_chunk = heap_channel::kNone,
          .kind = kind};
}

}  // namespace rsvp::preload
