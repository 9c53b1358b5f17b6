#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/history/run_detail.h"
#include "analysis/history/snapshot.h"

namespace rsvp {

// Gives the segments of a snapshot, for any time and at any grain.
class SegmentSource {
 public:
  explicit SegmentSource(std::shared_ptr<const Snapshot> snapshot)
      : snapshot_(std::move(snapshot)), timelines_(snapshot_->detail->timelines) {}

  const Snapshot& snapshot() const { return *snapshot_; }
  const Timelines& timelines() const { return timelines_; }

  // When a thread lived, as far as that is known.
  TimeRange life_of(const Thread& thread) const;

  // For each of the threads, those that overlap `range`, in order of time. They are up to twice as coarse as
  // `grain`, or coarser where the history has nothing finer left. The cost follows range / grain.
  std::vector<std::vector<Segment>> read(std::span<const ThreadId> threads, const TimeRange& range,
                                         Duration grain) const;

 private:
  std::shared_ptr<const Snapshot> snapshot_;
  Timelines timelines_;
};

// Up to when all threads' states are known.
Timestamp known_until(const Snapshot& snapshot);

// From when on there are segments, if only coarse ones.
Timestamp segments_since(const Snapshot& snapshot);

}  // namespace rsvp
