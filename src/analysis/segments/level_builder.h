#pragma once

#include <unordered_map>

#include "analysis/segments/segment_reader.h"

namespace rsvp {

// Keeps the levels of segments up to date as the history grows. Each is made from the one below it.
class LevelBuilder {
 public:
  // A level keeps at most `limit` segments, and drops those that are older than `span`. With a limit of 0
  // there are no levels.
  LevelBuilder(std::size_t limit, Duration span) : limit_(limit), span_(span) {}

  const SegmentLevels& levels() const { return levels_; }

  // `state` must have its stack rows, and the timelines must be settled up to `known_until`.
  void catch_up(Timestamp known_until, const Snapshot& state, const Timelines& timelines);
  void drop_older_half();
  void move_stacks(const StackMove& move);

 private:
  std::vector<Segment> read_finest(Timestamp until, Duration longest_gap, const Snapshot& state,
                                   const Timelines& timelines);
  std::vector<Segment> join_for(std::size_t level, Timestamp until, const Snapshot& state) const;
  void append(std::vector<Segment> segments, Timestamp until, SegmentLevel& level) const;

  std::size_t limit_;
  Duration span_;
  SegmentLevels levels_;
  std::unordered_map<ThreadId, SegmentReader> readers_;  // of the living threads
};

}  // namespace rsvp
