#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/frames/frame_record.h"

namespace rsvp {

struct FrameBin {
  Duration from{};
  std::optional<Duration> below;  // none for the last
  std::uint64_t count = 0;
};

// docs/reference/frames.md defines each. Lengths are zero if `measured` is.
struct FrameFigures {
  std::uint64_t count = 0;     // frame ends
  std::uint64_t measured = 0;  // those whose length is known
  std::uint64_t idle = 0;
  std::uint64_t lost = 0;  // at least; they are not in `count`
  std::uint64_t gaps = 0;  // times that frames were lost

  Duration expected{};  // of the latest frame
  Duration time{};
  Duration accounted{};
  std::uint64_t hitches = 0;   // frames that dropped, kept or not
  std::uint64_t doubtful = 0;  // of these, the ones that may have been waiting for input
  std::uint64_t dropped = 0;
  double small_drops = 0;
  double large_drops = 0;
  std::optional<Duration> between_small_drops;  // none without any
  std::optional<Duration> between_large_drops;
  std::uint64_t slow = 0;
  std::uint64_t frozen = 0;

  Duration longest{};
  Duration median{};
  Duration p95{};
  Duration p99{};
  std::vector<FrameBin> histogram;  // from the first bin that has frames to the last

  // None while each frame has followed a wait for input.
  std::optional<double> fps;
  std::optional<double> expected_fps;
  std::optional<double> normalised_fps;
  std::optional<double> low_1_percent_fps;
  std::optional<double> low_01_percent_fps;
};

struct SceneFigures {
  SceneId id;
  std::size_t depth = 0;  // 0 at the top
  double share = 0;       // of its parent's frames, or at the top of the run's
  FrameFigures figures;
};

FrameFigures whole_run_figures(const FrameRecord& record);
FrameFigures scene_figures(const FrameRecord& record, SceneId scene);
// Of the frames in `recent` that ended later than `after`. The cost is linear in their number.
FrameFigures recent_figures(const FrameRecord& record, Timestamp after);

struct Snapshot;
// The time since the last frame ended. A program that hangs never ends its frame.
Duration unfinished_frame(const Snapshot& snapshot);

// Each scene is followed by those inside it.
std::vector<SceneFigures> all_scene_figures(const FrameRecord& record);

// "level 1 > boss".
std::string scene_path(const FrameRecord& record, SceneId scene);

// "markers", "glXSwapBuffers (uprobe)".
std::string source_text(const FrameSource& source);

// "marker", "target", "pace", "assumed".
std::string_view name_of(Expectation expectation);

// "0.42", "16.7", "71": milliseconds without their unit, and with no more digits than matter.
std::string milliseconds_text(Duration duration);

}  // namespace rsvp
