#pragma once

#include <optional>
#include <vector>

#include "analysis/frames/frame_figures.h"
#include "analysis/snapshot.h"

namespace rsvp::ui {

// The worst of the frames that ended close together, so that drawing does not grow with the frame rate.
struct FrameSlice {
  Timestamp begin;
  Timestamp end;
  Duration longest{};
  Duration expected{};
  unsigned dropped = 0;
};

struct FramesView {
  std::vector<FrameSlice> slices;  // over kGraphSpan, oldest first
  FrameFigures run;
  FrameFigures latest;                 // of the last seconds; after an exit, of the run
  std::optional<Duration> silent_for;  // once frames have ceased to come
};

FramesView make_frames_view(const Snapshot& snapshot);

}  // namespace rsvp::ui
