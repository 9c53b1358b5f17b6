#pragma once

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
  std::size_t frames = 0;  // that took any part in it
  std::uint64_t dropped = 0;
  Duration longest{};
};

struct FramesView {
  std::vector<FrameSlice> slices;  // across the axis, oldest first
  FrameFigures run;
  FrameFigures latest;                 // of the last seconds; after an exit, of the run
  std::optional<Duration> silent_for;  // once frames have ceased to come
  RangeFrames in_range;
};

FramesView make_frames_view(const Snapshot& snapshot, const TimeRange& axis,
                            const std::optional<TimeRange>& range);

}  // namespace rsvp::ui
