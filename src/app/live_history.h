#pragma once

#include <mutex>
#include <thread>

#include "analysis/history.h"
#include "app/event_queue.h"

namespace rsvp {

// A history that is fed on a thread of its own. Any thread may take snapshots.
class LiveHistory {
 public:
  LiveHistory(HistoryLimits limits, const FrameRules& frame_rules);
  LiveHistory(const LiveHistory&) = delete;
  LiveHistory& operator=(const LiveHistory&) = delete;
  ~LiveHistory() { finish(); }

  EventSink sink();
  Snapshot snapshot() const;

  // Takes in all that has been sent, and nothing after it.
  void finish();

 private:
  EventQueue queue_;
  mutable std::mutex mutex_;
  History history_;
  std::thread thread_;
};

}  // namespace rsvp
