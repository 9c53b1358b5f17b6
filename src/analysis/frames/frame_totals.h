#pragma once

#include "analysis/frames/frame_record.h"
#include "analysis/frames/length_histogram.h"
#include "analysis/history/time_range.h"

namespace rsvp {

inline constexpr std::uint8_t kMostDropped = 15;

// round(length / expected) - 1, held between 0 and kMostDropped.
std::uint8_t dropped_frames(Duration length, Duration expected);

// Whether a time is longer than expected by more than jitter.
inline bool is_beyond(Duration time, Duration expected) {
  return time > expected * 5 / 4;
}

bool is_slow(const ClassifiedFrame& frame, const FrameRules& rules);

// The sums from which the figures of any number of frames follow.
struct FrameTotals {
  std::uint64_t unmeasured = 0;  // only their end is known
  std::uint64_t lost = 0;
  std::uint64_t gaps = 0;
  std::uint64_t outside_parent = 0;  // for a scene that outlasted the one it began in
  std::uint64_t idle = 0;
  std::uint64_t doubtful = 0;
  std::uint64_t hitches = 0;
  std::uint64_t dropped = 0;
  std::uint64_t dropped_in_small = 0;  // by frames at or over each threshold
  std::uint64_t dropped_in_large = 0;
  std::uint64_t slow = 0;
  std::uint64_t frozen = 0;
  std::uint64_t continuous = 0;  // they followed the one before without a wait for input
  Duration continuous_time{};
  Duration time{};
  Duration accounted{};
  Duration longest{};
  Duration latest_expected{};
  LengthHistogram lengths;
  std::optional<TimeRange> span;  // of those

  void add(const ClassifiedFrame& frame, const FrameRules& rules);
  std::uint64_t count() const { return lengths.count() + unmeasured; }
};

}  // namespace rsvp
