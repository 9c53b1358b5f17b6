#include "platform/linux/perf_family.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "platform/linux/online_cpus.h"

namespace rsvp {

std::optional<CpuRings> CpuRings::open(std::size_t bytes_each, std::size_t least_bytes, WhenFull when_full) {
  CpuRings rings;
  least_bytes = PerfRing::real_size(least_bytes);
  // This user's other perf buffers count against the same limit.
  for (rings.bytes_each_ = PerfRing::real_size(bytes_each); !rings.open_all(when_full);
       rings.bytes_each_ /= 2) {
    if (errno != ENOMEM || rings.bytes_each_ <= least_bytes) return std::nullopt;
  }
  return rings;
}

// The rings hang on idle events of rsvp's own.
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

std::optional<EventFamily> EventFamily::open(const CpuRings& rings, const perf_event_attr& attributes,
                                             Tid tid, const std::string& filter) {
  EventFamily family;
  for (const auto& [cpu, ring] : rings.by_cpu()) {
    Descriptor event = open_perf_event(attributes, tid, cpu);
    // The CPU has gone offline since. A thread's event can still be opened there, but not the CPU's own.
    if (!event && errno == ENODEV) continue;
    if (!event || (!filter.empty() && ioctl(event.get(), PERF_EVENT_IOC_SET_FILTER, filter.c_str()) != 0) ||
        ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->event().get()) != 0)
      return std::nullopt;
    family.events_.push_back(std::move(event));
  }
  if (family.events_.empty()) return std::nullopt;
  return family;
}

void EventFamily::set_enabled(bool enabled) const {
  for (const Descriptor& event : events_)
    ioctl(event.get(), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool EventFamily::has_died_out() const {
  return std::ranges::all_of(events_, [](const Descriptor& event) {
    pollfd state{.fd = event.get()};
    return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
  });
}

std::vector<EventFamily> open_families(const Process& process, const CpuRings& rings,
                                       perf_event_attr attributes, std::size_t max_families,
                                       const std::string& filter) {
  attributes.inherit = 1;
  std::vector<EventFamily> families;
  std::set<Tid> listed;
  // Threads born meanwhile, to a parent that was not yet watched, turn up in a second list.
  for (const bool is_first_list : {true, false}) {
    const std::vector<Tid> threads = process.threads();
    if (is_first_list && threads.size() > max_families) {
      errno = EMFILE;
      return {};
    }
    for (const Tid tid : threads) {
      if (!listed.insert(tid).second || families.size() == max_families) continue;
      if (auto family = EventFamily::open(rings, attributes, tid, filter)) {
        families.push_back(std::move(*family));
      } else if (errno != ESRCH) {
        return {};
      }
    }
  }
  if (families.empty()) errno = ESRCH;
  return families;
}

RestingFamilies::RestingFamilies(const Process& process, const CpuRings& rings,
                                 const perf_event_attr& attributes, std::size_t max_families,
                                 std::string filter)
    : process_(&process),
      rings_(&rings),
      attributes_(attributes),
      max_families_(max_families),
      filter_(std::move(filter)),
      families_(open_families(process, rings, attributes, max_families, filter_)) {
  attributes_.disabled = attributes_.enable_on_exec = 0;
}

void RestingFamilies::set_enabled(bool enabled) {
  constexpr std::size_t kMostEventsToReopen = 256;
  // Only root is sure to be let in again. Room is left for the threads that are born meanwhile.
  const auto is_easy_to_reopen = [this] {
    const std::size_t threads = process_->threads().size();
    return geteuid() == 0 && 4 * threads <= max_families_ &&
           threads * rings_->by_cpu().size() <= kMostEventsToReopen;
  };
  if (enabled && families_.empty() && process_ != nullptr) {
    is_closed_for_rest_ = false;
    families_ = open_families(*process_, *rings_, attributes_, max_families_, filter_);
  } else if (!enabled && !families_.empty() && is_easy_to_reopen()) {
    is_closed_for_rest_ = true;
    families_.clear();
  } else {
    for (const EventFamily& family : families_) family.set_enabled(enabled);
  }
}

}  // namespace rsvp
