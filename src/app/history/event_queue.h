#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <vector>

#include "model/events.h"

namespace rsvp {

// What thin() has taken out.
struct Thinning {
  std::uint64_t samples = 0;
  std::uint64_t others = 0;  // page faults, switches, waits and the marks of transactions
};

// Replaces the high-volume events with events that report their loss.
Thinning thin(Events& events);

// Carries events from their source to their reader, and never blocks the source. When the reader falls too
// far behind, new events go through thin(). The kinds that it keeps are few, or later events depend on them.
class EventQueue {
 public:
  explicit EventQueue(std::size_t max_bytes = 64U << 20U) : max_bytes_(max_bytes) {}

  void push(Events events);
  void close();

  // Waits for events. Empty once the queue is closed and drained.
  std::vector<Events> pop_all();

 private:
  std::size_t max_bytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Events> batches_;
  std::size_t bytes_ = 0;
  bool is_closed_ = false;
};

}  // namespace rsvp
