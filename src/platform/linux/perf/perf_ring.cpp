#include "platform/linux/perf/perf_ring.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <queue>

#include "platform/descriptor.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {

namespace {

// perf's times ignore time namespaces.
PerfRecord by_own_clock(PerfRecord record) {
  static const Duration offset = procfs::own_monotonic_offset();
  record.time += offset;
  return record;
}

}  // namespace

Descriptor open_perf_event(perf_event_attr attributes, Tid tid, int cpu) {
  attributes.size = sizeof attributes;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  const auto open = [&] {
    return Descriptor(syscall(SYS_perf_event_open, &attributes, tid.value, cpu, -1, PERF_FLAG_FD_CLOEXEC));
  };
  Descriptor event = open();
  if (event || errno != EINVAL || attributes.inherit_thread == 0) return event;
  // Before Linux 5.13, forked children inherit whatever threads do.
  attributes.inherit_thread = 0;
  return open();
}

std::uint64_t count_of_event(const Descriptor& event) {
  std::uint64_t count = 0;
  return read(event.get(), &count, sizeof count) == sizeof count ? count : 0;
}

void set_event_period(const Descriptor& event, Duration period) {
  auto nanoseconds = static_cast<std::uint64_t>(period.count());
  ioctl(event.get(), PERF_EVENT_IOC_PERIOD, &nanoseconds);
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
  std::unique_ptr<PerfRing> ring(
      new PerfRing(std::move(event), {static_cast<std::byte*>(start), size}, overwrites));
  ring->cpu_ = cpu;
  return ring;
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
