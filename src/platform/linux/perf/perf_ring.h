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
// The event's hits, with those of inherited copies. Reading interrupts any CPU on which it is active.
std::uint64_t count_of_event(const Descriptor& event);
// For a clock. It does not reach inherited copies.
void set_event_period(const Descriptor& event, Duration period);

// A perf event's buffer, which the kernel writes while rsvp reads. Positions grow, modulo the capacity:
//
//   data_tail               tail_      head_                       data_head
//       | the caller's record | unread   | written since load_head() | free
//
// Without `write_backward`, the kernel drops new records rather than overwrite those after data_tail. next()
// moves data_tail one record late, so records are used in place. Only one that wraps around is copied.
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
  int cpu() const { return cpu_; }
  std::size_t capacity() const { return data_.size(); }

  // Notes how far the kernel has written. next() stops there, so a busy target cannot keep it going.
  // With `write_backward`, new records overwrite old ones, and next() gives the newest first.
  void load_head();
  // As of load_head(): whether the ring was too full to be sure of taking a small record.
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
  int cpu_ = -1;
  bool was_full_ = false;
  std::uint64_t last_record_ = 0;
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
  std::vector<std::byte> unwrapped_;
};

// Merges the records that the rings hold now, by time. Each ring is taken to be sorted already. Records later
// than `until` stay in the rings.
void drain_in_order(std::span<PerfRing* const> rings,
                    const std::function<void(const PerfRecord&, const PerfRing&)>& handle,
                    Timestamp until = Timestamp::max());

}  // namespace rsvp
