#include "platform/linux/perf/online_cpus.h"

#include <sched.h>

#include "platform/linux/proc/procfs.h"

namespace rsvp {

std::set<int> online_cpus() {
  std::set<int> cpus = procfs::parse_cpu_list(procfs::read("/sys/devices/system/cpu/online"));
  // A container may lack that file, or make up a shorter list.
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(static_cast<std::size_t>(cpu), &allowed)) cpus.insert(cpu);
  }
  return cpus;
}

}  // namespace rsvp
