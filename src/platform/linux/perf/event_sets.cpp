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

std::optional<EventSet> EventSet::open(const CpuRings& rings, const perf_event_attr& attributes, Tid tid,
                                       const std::string& filter) {
  EventSet event_set;
  for (const auto& [cpu, ring] : rings.by_cpu()) {
    Descriptor event = open_perf_event(attributes, tid, cpu);
    // The CPU has gone offline since. A thread's event can still be opened there, but not the CPU's own.
    if (!event && errno == ENODEV) continue;
    if (!event || (!filter.empty() && ioctl(event.get(), PERF_EVENT_IOC_SET_FILTER, filter.c_str()) != 0) ||
        ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->event().get()) != 0)
      return std::nullopt;
    event_set.events_.push_back(std::move(event));
  }
  if (event_set.events_.empty()) return std::nullopt;
  return event_set;
}

void EventSet::set_enabled(bool enabled) const {
  for (const Descriptor& event : events_)
    ioctl(event.get(), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool EventSet::have_all_threads_ended() const {
  return std::ranges::all_of(events_, [](const Descriptor& event) {
    pollfd state{.fd = event.get()};
    return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
  });
}

void keep_busiest_threads(const Process& process, std::vector<Tid>& threads, std::size_t count) {
  std::map<Tid, Duration> used;
  for (const Tid tid : threads)
    used[tid] = ThreadProbe(process, tid).clock().value_or(ThreadClock{}).cpu_time;
  used[Tid{process.pid().value}] = Duration::max();
  std::ranges::sort(threads, std::greater{}, [&](Tid tid) { return used[tid]; });
  threads.resize(count);
}

std::vector<EventSet> open_event_sets(const Process& process, const CpuRings& rings,
                                      perf_event_attr attributes, std::size_t max_event_sets,
                                      const std::string& filter) {
  attributes.inherit = 1;
  std::vector<EventSet> event_sets;
  std::set<Tid> listed;
  // Threads created meanwhile, to a parent that was not yet watched, turn up in a second list.
  for (const bool is_first_list : {true, false}) {
    const std::vector<Tid> threads = process.threads();
    if (is_first_list && threads.size() > max_event_sets) {
      errno = EMFILE;
      return {};
    }
    for (const Tid tid : threads) {
      if (!listed.insert(tid).second || event_sets.size() == max_event_sets) continue;
      if (auto event_set = EventSet::open(rings, attributes, tid, filter)) {
        event_sets.push_back(std::move(*event_set));
      } else if (errno != ESRCH) {
        return {};
      }
    }
  }
  if (event_sets.empty()) errno = ESRCH;
  return event_sets;
}

PausableEventSets::PausableEventSets(const Process& process, const CpuRings& rings,
                                     const perf_event_attr& attributes, std::size_t max_event_sets,
                                     std::string filter)
    : process_(&process),
      rings_(&rings),
      attributes_(attributes),
      max_event_sets_(max_event_sets),
      filter_(std::move(filter)),
      event_sets_(open_event_sets(process, rings, attributes, max_event_sets, filter_)) {
  attributes_.disabled = attributes_.enable_on_exec = 0;
}

void PausableEventSets::set_enabled(bool enabled) {
  constexpr std::size_t kMostEventsToReopen = 256;
  // Only root is sure to be allowed to reopen them. The margin is for threads created during the pause.
  const auto is_easy_to_reopen = [this] {
    const std::size_t threads = process_->threads().size();
    return geteuid() == 0 && 4 * threads <= max_event_sets_ &&
           threads * rings_->by_cpu().size() <= kMostEventsToReopen;
  };
  if (enabled && event_sets_.empty() && process_ != nullptr) {
    is_closed_while_paused_ = false;
    event_sets_ = open_event_sets(*process_, *rings_, attributes_, max_event_sets_, filter_);
  } else if (!enabled && !event_sets_.empty() && is_easy_to_reopen()) {
    is_closed_while_paused_ = true;
    event_sets_.clear();
  } else {
    for (const EventSet& event_set : event_sets_) event_set.set_enabled(enabled);
  }
}

}  // namespace rsvp
