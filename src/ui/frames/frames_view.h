#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "analysis/frames/frame_figures.h"
#include "analysis/history/snapshot.h"
#include "ui/timeline/time_range.h"

namespace rsvp::ui {

// The worst of the frames that ended close together, so that drawing does not grow with the frame rate.
struct FrameSlice {
  Timestamp begin;
  Timestamp end;
  Duration longest{};
  Duration expected{};
  unsigned dropped = 0;
};

struct RangeFrames {
  std::size_t frames = 0;  // that overlap the range
  std::uint64_t dropped = 0;
  Duration longest{};
};

struct FramesView {
  std::vector<FrameSlice> slices;  // across the axis, oldest first
  Duration longest{};              // the maxima over the slices
  Duration expected{};
  FrameFigures run;
  FrameFigures latest;                 // of the last seconds; after an exit, of the run
  std::optional<Duration> silent_for;  // once frames have ceased to come
  RangeFrames in_range;

  // The top of a graph. It is capped, so that one freeze does not flatten the rest.
  Duration graph_top(int least_frames) const {
    constexpr int kMostFrames = 8;
    return expected > Duration{} ? std::clamp(longest, least_frames * expected, kMostFrames * expected)
                                 : longest;
  }
};

FramesView make_frames_view(const Snapshot& snapshot, const TimeRange& axis,
                            const std::optional<TimeRange>& range);

}  // namespace rsvp::ui
