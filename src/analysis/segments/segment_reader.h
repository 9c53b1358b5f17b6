#pragma once

#include <span>
#include <vector>

#include "analysis/history/snapshot.h"
#include "analysis/segments/segment_joiner.h"
#include "analysis/waits/timelines.h"

namespace rsvp {

// Samples are unevenly spaced, so calls are taken to go on through this many samples' worth of time.
constexpr int kSamplesInAGap = 3;

// That time, at the rate that held at `time`. No sample stands for time that is further from it.
Duration longest_gap_at(const Snapshot& snapshot, Timestamp time);

// Turns one thread's switches and samples into the finest segments, which tile its time:
//
//   states     |------------ running ------------|--- waiting ---|- running -|--- waiting ---|
//   samples        *        *        *        *
//   segments   |-------|--------|--------|-------|--- off CPU ---|--- gap ---|--- off CPU ---|
//
// A sample stands for the time around it. Each segment also learns the longest call that ends with it.
class SegmentReader {
 public:
  struct Input {
    const Symbols& symbols;
    const Timeline& timeline;
    std::span<const StoredSample* const> samples;  // the thread's, and for `longest_gap` beyond each end
    Duration longest_gap;
  };

  SegmentReader(ThreadId thread, Timestamp from) : thread_(thread), time_(from), seen_until_(from) {}

  // Passes on those that end by `until`. A later call goes on from there.
  void read_finished(const Input& input, Timestamp until, SegmentJoiner& joiner);
  // Passes on those that begin before `until`. What is still under way is cut off at `known_until`.
  void read_all(const Input& input, Timestamp until, Timestamp known_until, SegmentJoiner& joiner);

  void move_stacks(const StackMove& move);

 private:
  // The calls down to `call`, but for those of the entry before it, have been on the stack since then.
  struct OpenCalls {
    StackCall call;
    Timestamp since;
    // The longest segment in them, which stands for all when they are too short to draw.
    StackId stack;
    Duration length{};
    bool is_wait = false;
  };

  template <class Wants>
  void read(const Input& input, Timestamp known_until, Wants wants, SegmentJoiner& joiner);
  void note_stack(const Symbols& symbols, const Segment& next, Segment& before);

  ThreadId thread_;
  Timestamp time_;        // the end of the last segment
  Timestamp seen_until_;  // and of the last that had a stack
  std::vector<OpenCalls> open_;
};

}  // namespace rsvp
