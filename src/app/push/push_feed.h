#pragma once

#include "analysis/history/history_limits.h"
#include "analysis/profile/query.h"
#include "app/push/push_queue.h"

namespace rsvp {

// The history must still have the times of a push's samples, however many cores are busy.
HistoryLimits with_room_for_pushes(HistoryLimits limits);

// Cuts one run's samples into profiles of ten seconds. Each sample is in exactly one.
class PushFeed {
 public:
  PushFeed(PushQueue& queue, Query query) : queue_(queue), query_(std::move(query)) {}

  // Call it about once a second.
  void push_if_due(const Snapshot& snapshot);
  void push_rest(const Snapshot& last);

 private:
  void push_until(const Snapshot& snapshot, Timestamp until);

  PushQueue& queue_;
  Query query_;  // its `until` is where the last profile ended
  bool has_told_of_gap_ = false;
};

}  // namespace rsvp
