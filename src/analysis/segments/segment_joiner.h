#pragma once

#include <vector>

#include "analysis/segments/segment.h"

namespace rsvp {

// Joins those of one thread's segments that are shorter than a grain, and that end in the same multiple of
// it. As the multiples hold still, so does the picture while an axis moves.
class SegmentJoiner {
 public:
  // A grain of zero joins nothing.
  SegmentJoiner(const Symbols& symbols, Duration grain) : symbols_(&symbols), grain_(grain) {}

  // In order of time. What overlaps earlier ones is cut off.
  void add(Segment segment);
  // The end of the last that was added.
  std::optional<Timestamp> reached() const { return reached_; }
  std::vector<Segment> finish() &&;

 private:
  void join(const Segment& segment);
  void share_calls(const Segment& segment);
  void flush();

  const Symbols* symbols_;
  Duration grain_;
  std::optional<Timestamp> reached_;
  std::vector<Segment> segments_;

  Segment sum_;
  std::size_t parts_ = 0;
  Timestamp cell_end_;
  Duration rooted_{};                           // the time of the parts that have the root of `sum_.shared`
  Duration stray_{};                            // and of those with another
  std::array<Duration::rep, 3> state_times_{};  // times kWhole
};

}  // namespace rsvp
