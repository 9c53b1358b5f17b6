#include "platform/linux/perf/perf_ring.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <map>
#include <mutex>
#include <queue>

#include "platform/descriptor.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {

namespace {

// Closing a tracepoint's last event takes 60 ms under a lock that the target needs to start or end a thread
// while it has any other. So each keeps an idle event of rsvp's own until rsvp exits.
void keep_tracepoint_registered(std::uint64_t id) {
  static std::mutex mutex;
  static std::map<std::uint64_t, Descriptor> idle_events;
  const std::scoped_lock lock(mutex);
  if (idle_events.contains(id)) return;
  perf_event_attr idle{.type = PERF_TYPE_TRACEPOINT, .size = sizeof idle, .config = id, .disabled = 1};
  idle_events[id] = Descriptor(syscall(SYS_perf_event_open, &idle, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

// Closing a uprobe holds that lock just as long. If rsvp is killed, the kernel closes its descriptors from
// the highest down. So the events that make the target need the lock get the highest numbers, and are gone
// before the lock is taken.
Descriptor first_to_close(Descriptor event) {
  constexpr std::size_t kShareAbove = 4;
  static const std::size_t lowest = descriptor_limit() - descriptor_limit() / kShareAbove;
  Descriptor moved(event ? fcntl(event.get(), F_DUPFD_CLOEXEC, static_cast<int>(lowest)) : -1);
  return moved ? std::move(moved) : std::move(event);
}

// perf's times ignore time namespaces.
PerfRecord by_own_clock(PerfRecord record) {
  static const Duration offset = procfs::own_monotonic_offset();
  record.time += offset;
  return record;
}

}  // namespace

Descriptor open_perf_event(perf_event_attr attributes, Tid tid, int cpu) {
  if (attributes.type == PERF_TYPE_TRACEPOINT) keep_tracepoint_registered(attributes.config);
  attributes.size = sizeof attributes;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  const auto open = [&] {
    Descriptor event(syscall(SYS_perf_event_open, &attributes, tid.value, cpu, -1, PERF_FLAG_FD_CLOEXEC));
    const bool is_tracepoint_on_thread = attributes.type == PERF_TYPE_TRACEPOINT && tid.value > 0;
    return is_tracepoint_on_thread ? first_to_close(std::move(event)) : std::move(event);
  };
  // Only threads should inherit, not forked children. Kernels before 5.13 cannot tell them apart.
  attributes.inherit_thread = attributes.inherit;
  Descriptor event = open();
  if (event || errno != EINVAL || attributes.inherit == 0) return event;
  attributes.inherit_thread = 0;
  return open();
}

std::uint64_t count_of_event(const Descriptor& event) {
  std::uint64_t count = 0;
  return read(event.get(), &count, sizeof count) == sizeof count ? count : 0;
}

std::size_t PerfRing::real_size(std::size_t data_bytes) {
  return std::max(data_bytes, static_cast<std::size_t>(getpagesize()));
}

std::unique_ptr<PerfRing> PerfRing::open(perf_event_attr attributes, Tid tid, int cpu,
                                         std::size_t data_bytes) {
  data_bytes = real_size(data_bytes);
  // Nobody waits for a ring that overwrites, and each wake-up costs the target an interrupt.
  attributes.watermark = 1;
  attributes.wakeup_watermark =
      static_cast<std::uint32_t>(attributes.write_backward != 0 ? data_bytes : data_bytes / 4);
  Descriptor event = open_perf_event(attributes, tid, cpu);
  if (!event) return nullptr;
  const std::size_t size = data_bytes + static_cast<std::size_t>(getpagesize());
  const bool overwrites = attributes.write_backward != 0;
  void* start =
      mmap(nullptr, size, overwrites ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (start == MAP_FAILED) {
    if (errno == EPERM) errno = ENOMEM;  // the kernel's code for "over the locked-memory limit"
    return nullptr;
  }
  return std::unique_ptr<PerfRing>(
      new PerfRing(std::move(event), {static_cast<std::byte*>(start), size}, overwrites));
}

PerfRing::PerfRing(Descriptor event, std::span<std::byte> mapping, bool overwrites)
    : event_(std::move(event)),
      mapping_(mapping),
      control_(reinterpret_cast<perf_event_mmap_page*>(mapping.data())),
      data_(mapping.subspan(static_cast<std::size_t>(getpagesize()))),
      overwrites_(overwrites) {}

PerfRing::~PerfRing() {
  munmap(mapping_.data(), mapping_.size());
}

void PerfRing::load_head() {
  head_ = std::atomic_ref(control_->data_head).load(std::memory_order_acquire);
  if (overwrites_) {
    // The kernel counts down from zero.
    const std::uint64_t written = 0 - head_;
    tail_ = head_ & (data_.size() - 1);
    head_ = tail_ + std::min<std::uint64_t>(written, data_.size());
  }
  constexpr std::size_t kSmallRecordBytes = 256;
  was_full_ = head_ - tail_ + kSmallRecordBytes > data_.size();
}

std::optional<PerfRecord> PerfRing::next() {
  while (true) {
    if (!overwrites_) std::atomic_ref(control_->data_tail).store(tail_, std::memory_order_release);
    if (tail_ >= head_) return std::nullopt;

    // Records are aligned, so a header never wraps around the end.
    const auto to_end = data_.subspan(tail_ & (data_.size() - 1));
    const auto header = PerfFields(to_end).take<perf_event_header>();
    if (header.size < sizeof header || header.size > head_ - tail_) {
      tail_ = head_;
      continue;
    }
    last_record_ = std::exchange(tail_, tail_ + header.size);

    std::span<const std::byte> whole = to_end.first(std::min<std::size_t>(header.size, to_end.size()));
    if (whole.size() < header.size) {
      const auto wrapped = data_.first(header.size - whole.size());
      unwrapped_.assign(whole.begin(), whole.end());
      unwrapped_.insert(unwrapped_.end(), wrapped.begin(), wrapped.end());
      whole = unwrapped_;
    }
    return by_own_clock(PerfRecord::parse(header, whole.subspan(sizeof header)));
  }
}

void drain_in_order(std::span<PerfRing* const> rings,
                    const std::function<void(const PerfRecord&, const PerfRing&)>& handle, Timestamp until) {
  struct Front {
    PerfRecord next;
    PerfRing* ring;
    bool operator<(const Front& other) const { return next.time > other.next.time; }
  };
  for (PerfRing* ring : rings) ring->load_head();

  std::priority_queue<Front> fronts;
  const auto advance = [&](PerfRing* ring) {
    const auto next = ring->next();
    if (next && next->time > until) return ring->put_back();
    if (next) fronts.push({*next, ring});
  };
  std::ranges::for_each(rings, advance);
  while (!fronts.empty()) {
    PerfRing* ring = fronts.top().ring;
    handle(fronts.top().next, *ring);
    fronts.pop();
    advance(ring);
  }
}

}  // namespace rsvp
