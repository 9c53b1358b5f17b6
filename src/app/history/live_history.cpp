#include "app/history/live_history.h"

#include "platform/system.h"

namespace rsvp {

LiveHistory::LiveHistory(HistoryLimits limits, const FrameRules& frame_rules, EventTap tap)
    : history_(limits, frame_rules), tap_(std::move(tap)), thread_([this] {
        name_own_thread("rsvp-history");
        for (auto batches = queue_.pop_all(); !batches.empty(); batches = queue_.pop_all()) {
          for (const Events& events : batches) add(events);
        }
      }) {}

EventSink LiveHistory::sink() {
  return [this](Events events) { queue_.push(std::move(events)); };
}

void LiveHistory::add(const Events& events) {
  if (tap_) tap_(events);
  const std::scoped_lock lock(mutex_);
  history_.add(events);
}

void LiveHistory::set_frame_target(std::optional<Duration> target) {
  const std::scoped_lock lock(mutex_);
  history_.set_frame_target(target);
}

Snapshot LiveHistory::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return history_.snapshot();
}

void LiveHistory::finish() {
  queue_.close();
  if (thread_.joinable()) thread_.join();
}

}  // namespace rsvp
