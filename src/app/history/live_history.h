#pragma once

#include <mutex>
#include <thread>

#include "analysis/history/history.h"
#include "app/history/event_queue.h"

namespace rsvp {

// Sees the events that a history takes, on the thread that adds them.
using EventTap = std::function<void(const Events&)>;

// A history that is fed on a thread of its own. Any thread may take snapshots.
class LiveHistory {
 public:
  LiveHistory(HistoryLimits limits, const FrameRules& frame_rules, EventTap tap = {});
  LiveHistory(const LiveHistory&) = delete;
  LiveHistory& operator=(const LiveHistory&) = delete;
  ~LiveHistory() { finish(); }

  EventSink sink();
  // In place of the sink, for a source that can wait: nothing is lost.
  void add(const Events& events);
  void set_frame_target(std::optional<Duration> target);
  Snapshot snapshot() const;

  // Takes in all that has been sent, and nothing after it.
  void finish();
  // Call only after finish().
  Snapshot detailed_snapshot() const { return history_.detailed_snapshot(); }

 private:
  EventQueue queue_;
  mutable std::mutex mutex_;
  History history_;
  EventTap tap_;
  std::thread thread_;
};

}  // namespace rsvp
