#pragma once

#include <array>

#include "analysis/history/time_range.h"
#include "analysis/segments/call.h"
#include "base/paged_vector.h"

namespace rsvp {

// A stretch of one thread's time, and what was on its stack. Segments are what the timeline is drawn from.
// The finest are single samples and waits. Those that are too short to draw are joined into a mixed one,
// which still knows the calls that lasted throughout, and the longest call that ended in it.
struct Segment {
  enum class Kind : std::uint8_t {
    Sample,  // its edges are guesses
    OffCpu,
    Gap,     // no stack is known, but so briefly that the calls on both sides of it are taken to go on
    Unseen,  // no stack is known, for longer
    Mixed,
  };
  static constexpr int kWhole = 255;

  Timestamp begin;
  Timestamp end;
  ThreadId thread;
  StackId stack;     // a mixed one has its `longest_stack`
  StackCall shared;  // the innermost that lasted throughout
  StackCall caller;  // of the longest call
  std::chrono::duration<float> longest{};
  StackId longest_stack;  // of the longest segment in that call
  // Shares of kWhole. In the rest, the thread's state is unknown.
  std::uint8_t running = 0;
  std::uint8_t runnable = 0;
  std::uint8_t waiting = 0;
  Kind kind : 6 = Kind::Unseen;
  bool is_wait : 1 = false;  // `stack` is that of a wait
  bool longest_is_wait : 1 = false;

  TimeRange time() const { return {begin, end}; }
  Duration length() const { return end - begin; }
};

// All threads' segments, joined to one grain. A view reads the level that suits its pixels, so its cost does
// not depend on the number of events. Coarser levels reach further back, and lag further behind.
struct SegmentLevel {
  PagedVector<Segment, 512> segments;  // by rising end
  Timestamp since;                     // earlier ones have been dropped
  Timestamp until;                     // later ones are not here yet
};

using SegmentLevels = std::array<SegmentLevel, 8>;

// From 17 ms to 5 minutes.
constexpr Duration grain_of_level(std::size_t level) {
  return Duration(Duration::rep{1} << (24 + 2 * level));
}

}  // namespace rsvp
