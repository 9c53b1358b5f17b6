#include "app/event_queue.h"

#include <utility>

namespace rsvp {

void EventQueue::push(Events events) {
  if (events.empty()) return;
  {
    const std::scoped_lock lock(mutex_);
    if (bytes_ > max_bytes_) {
      const Timestamp time = events.back().time;
      const auto dropped = std::erase_if(
          events, [](const Event& event) { return std::holds_alternative<Sample>(event.what); });
      if (dropped > 0) events.push_back({time, SamplesLost{dropped, LossReason::Backlog}});
      events.shrink_to_fit();
    }
    for (const Event& event : events) {
      const auto* sample = std::get_if<Sample>(&event.what);
      bytes_ += sizeof event + (sample != nullptr ? sample->stack.size() * sizeof(LocationId) : 0);
    }
    batches_.push_back(std::move(events));
  }
  changed_.notify_one();
}

void EventQueue::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_one();
}

std::vector<Events> EventQueue::pop_all() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_closed_ || !batches_.empty(); });
  bytes_ = 0;
  return std::exchange(batches_, {});
}

}  // namespace rsvp
