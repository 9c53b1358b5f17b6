#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "platform/descriptor.h"
#include "platform/kernel_sampler.h"

namespace rsvp {

// On failure the descriptor is empty, with errno set. A tid of 0 is the calling thread; a cpu of -1 is any.
Descriptor open_perf_event(perf_event_attr attributes, Tid tid, int cpu);

// The settings whose records PerfRing decodes.
perf_event_attr sampling_attributes(Duration period);

struct PerfRecord {
  KernelRecord record;
  Pid pid;
  std::uint64_t event = 0;  // for a stack: the event that took it, or that it was inherited from
};

// A perf event's buffer, mapped.
class PerfRing {
 public:
  // Null on failure, with errno set.
  static std::unique_ptr<PerfRing> map(Descriptor event, std::size_t data_bytes);
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;
  ~PerfRing();

  const Descriptor& event() const { return event_; }

  // Notes how far the kernel has written. next() stops there, so a busy target cannot keep it going.
  void look();
  // The following record, which stays valid until this is called again. Then its space is given back.
  std::optional<PerfRecord> next();

 private:
  PerfRing(Descriptor event, std::span<std::byte> mapping);

  Descriptor event_;
  std::span<std::byte> mapping_;
  perf_event_mmap_page* control_;
  std::span<const std::byte> data_;
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
  std::vector<std::byte> unwrapped_;
};

}  // namespace rsvp
