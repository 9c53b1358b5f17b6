#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "platform/descriptor.h"
#include "platform/linux/perf/perf_record.h"

namespace rsvp {

// On failure the descriptor is empty, with errno set. A tid of 0 is the calling thread; a cpu of -1 is any.
Descriptor open_perf_event(perf_event_attr attributes, Tid tid, int cpu);
// Of its hits, heirs included. While the event is on another CPU, asking interrupts that.
std::uint64_t count_of_event(const Descriptor& event);

// A perf event's buffer, mapped.
class PerfRing {
 public:
  // A ring is at least a page, and that can be 64 KB.
  static std::size_t real_size(std::size_t data_bytes);
  // Null on failure, with errno set. The event becomes readable whenever another quarter has been filled.
  static std::unique_ptr<PerfRing> open(perf_event_attr attributes, Tid tid, int cpu, std::size_t data_bytes);
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;
  ~PerfRing();

  const Descriptor& event() const { return event_; }
  std::size_t capacity() const { return data_.size(); }

  // Notes how far the kernel has written. next() stops there, so a busy target cannot keep it going.
  // With `write_backward`, new records overwrite old ones, and next() gives the newest first.
  void load_head();
  // As of look(): whether a small record may have found no room.
  bool was_full() const { return was_full_; }
  bool is_drained() const { return tail_ >= head_; }
  // The following record, which stays valid until this is called again. Then its space is given back.
  // Its time is by rsvp's clock.
  std::optional<PerfRecord> next();
  // Leaves the record that next() has just given for a later call.
  void put_back() { tail_ = last_record_; }

 private:
  PerfRing(Descriptor event, std::span<std::byte> mapping, bool overwrites);

  Descriptor event_;
  std::span<std::byte> mapping_;
  perf_event_mmap_page* control_;
  std::span<const std::byte> data_;
  bool overwrites_;
  bool was_full_ = false;
  std::uint64_t last_record_ = 0;
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
  std::vector<std::byte> unwrapped_;
};

// Hands over what the rings hold now, in order of time. Records later than `until` stay in them.
void drain_in_order(std::span<PerfRing* const> rings,
                    const std::function<void(const PerfRecord&, const PerfRing&)>& handle,
                    Timestamp until = Timestamp::max());

}  // namespace rsvp
