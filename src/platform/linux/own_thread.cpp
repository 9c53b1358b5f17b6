#include "platform/own_thread.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace rsvp {

void name_own_thread(const char* name) {
  prctl(PR_SET_NAME, name);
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
