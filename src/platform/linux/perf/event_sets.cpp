#include "platform/linux/perf/event_sets.h"

#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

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

CpuRings CpuRings::open(std::size_t bytes_each, std::size_t least_bytes, WhenFull when_full) {
  CpuRings rings;
  least_bytes = PerfRing::real_size(least_bytes);
  // This user's other perf buffers count against the same limit.
  for (rings.bytes_each_ = PerfRing::real_size(bytes_each); !rings.open_all(when_full);
       rings.bytes_each_ /= 2) {
    if (errno != ENOMEM || rings.bytes_each_ <= least_bytes) return {};
  }
  return rings;
}

// Each ring belongs to a disabled dummy event on rsvp itself.
bool CpuRings::open_all(WhenFull when_full) {
  perf_event_attr holder = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  holder.exclude_kernel = holder.disabled = 1;
  holder.write_backward = when_full == WhenFull::Overwrite ? 1 : 0;
  rings_.clear();
  for (const int cpu : online_cpus()) {
    auto ring = PerfRing::open(holder, Tid{getpid()}, cpu, bytes_each_);
    if (!ring) return false;
    rings_[cpu] = std::move(ring);
  }
  return true;
}

std::vector<PerfRing*> CpuRings::all() const {
  std::vector<PerfRing*> rings;
  rings.reserve(rings_.size());
  for (const auto& [cpu, ring] : rings_) rings.push_back(ring.get());
  return rings;
}

std::optional<EventSet> EventSet::open(const CpuRings& rings, const perf_event_attr& attributes, Tid tid) {
  EventSet event_set;
  event_set.tid_ = tid;
  for (const auto& [cpu, ring] : rings.by_cpu()) {
    Descriptor event = open_perf_event(attributes, tid, cpu);
    // The CPU has gone offline since. A thread's event can still be opened there, but not the CPU's own.
    if (!event && errno == ENODEV) continue;
    if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->event().get()) != 0)
      return std::nullopt;
    event_set.events_.push_back(std::move(event));
    event_set.cpus_.push_back(cpu);
  }
  if (event_set.events_.empty()) return std::nullopt;
  return event_set;
}

void EventSet::set_enabled(bool enabled) const {
  for (const Descriptor& event : events_)
    ioctl(event.get(), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void EventSet::set_period(int cpu, Duration period) const {
  if (const auto found = std::ranges::find(cpus_, cpu); found != cpus_.end())
    set_event_period(events_[static_cast<std::size_t>(found - cpus_.begin())], period);
}

bool EventSet::have_all_threads_ended() const {
  return std::ranges::all_of(events_, [](const Descriptor& event) {
    pollfd state{.fd = event.get()};
    return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
  });
}

std::vector<Tid> busiest_threads(const ProcessSet& processes, std::size_t count) {
  std::multimap<Duration, Tid, std::greater<>> by_time;
  for (const auto& [pid, process] : processes.all()) {
    for (const Tid tid : process->threads()) {
      const Duration used = ThreadProbe(*process, tid).clock().value_or(ThreadClock{}).cpu_time;
      by_time.emplace(tid.value == pid.value ? Duration::max() / 2 + used : used, tid);
    }
  }
  std::vector<Tid> threads;
  for (auto next = by_time.begin(); next != by_time.end() && threads.size() < count; ++next)
    threads.push_back(next->second);
  return threads;
}

void inherit_within(const ProcessSet& processes, perf_event_attr& attributes) {
  attributes.inherit = 1;
  attributes.inherit_thread = processes.follows_children() ? 0 : 1;
}

std::vector<EventSet> open_event_sets(const ProcessSet& processes, const CpuRings& rings,
                                      const perf_event_attr& attributes, std::size_t max_event_sets) {
  std::vector<EventSet> event_sets;
  std::set<Tid> listed;
  // Threads created meanwhile, to a parent that was not yet watched, turn up in a second list.
  for (const bool is_first_list : {true, false}) {
    const std::vector<Tid> threads = processes.threads();
    if (is_first_list && threads.size() > max_event_sets) {
      errno = EMFILE;
      return {};
    }
    for (const Tid tid : threads) {
      if (!listed.insert(tid).second || event_sets.size() == max_event_sets) continue;
      if (auto event_set = EventSet::open(rings, attributes, tid)) {
        event_sets.push_back(std::move(*event_set));
      } else if (errno != ESRCH) {
        return {};
      }
    }
  }
  if (event_sets.empty()) errno = ESRCH;
  return event_sets;
}

}  // namespace rsvp
