#include "platform/system.h"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>

namespace rsvp {

System own_system() {
  return System::Linux;
}

SystemAbilities system_abilities() {
  return {.has_perf_events = true, .has_memory_files = true, .root_opens_deleted_files = true};
}

// /proc lists the threads of any process.
std::optional<std::string> why_threads_are_hidden(const Process& /*process*/) {
  return std::nullopt;
}

void return_large_blocks_when_freed() {
  mallopt(M_MMAP_THRESHOLD, 512 << 10);
}

void return_free_memory() {
  malloc_trim(0);
}

void name_own_thread(const char* name) {
  prctl(PR_SET_NAME, name);
}

void lower_own_thread_priority() {
  constexpr int kNice = 10;
  setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), kNice);
}

// arm64 has no such line.
std::string processor_model() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    if (const std::size_t colon = line.find(": ");
        line.starts_with("model name") && colon != std::string::npos)
      return line.substr(colon + 2);
  }
  return {};
}

void wake_own_thread_promptly() {
  // Since Linux 6.12, a short time slice lets any user's thread run as soon as it wakes.
  constexpr std::uint64_t kSliceNanoseconds = 100'000;
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t slice, deadline, period;
  } attributes{.size = sizeof attributes, .nice = getpriority(PRIO_PROCESS, 0), .slice = kSliceNanoseconds};
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace rsvp
