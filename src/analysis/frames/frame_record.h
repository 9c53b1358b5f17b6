#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/causes/typical_path.h"
#include "base/paged_vector.h"
#include "model/frames.h"

namespace rsvp {

struct FrameTotals;

// An index into FrameRecord::scenes.
using SceneId = Id<struct SceneTag>;

struct ClassifiedFrame {
  Timestamp end;
  Duration length{};  // since the frame before, or since it last waited for input
  Duration expected{};
  Duration runnable{};  // the part of its length without a CPU
  Duration turn{};      // and the part, up to one period, in which it waited for its turn
  std::uint8_t dropped = 0;
  bool is_behind = false;         // it missed the pace, if perhaps by too little to drop a frame
  bool is_idle = false;           // it waited for input first, and then was not late
  bool after_input = false;       // it waited for input first, late or not
  bool is_doubtful = false;       // it counts as late, but may have waited on purpose
  bool has_unknown_wait = false;  // it is doubtful because rsvp did not see what it waited for
  ThreadId thread;                // on which it ended

  Timestamp begin() const { return end - length; }

  // A lack of CPU comes and goes by chance, and so does the wait for a turn that it makes the frame miss.
  Duration own_time() const { return length - runnable - turn; }
};

// One late frame, or a slow stretch of several.
struct Hitch {
  std::shared_ptr<const Episode> episode;
  std::shared_ptr<const TypicalPath> ordinary;  // the frames around it; never null
  Duration expected{};                          // of each frame
  std::uint32_t dropped = 0;
  SceneId scene;  // the innermost at its start; may be none
  std::uint32_t frames = 1;
  std::uint32_t late_frames = 1;  // those that dropped one
  bool is_doubtful = false;

  Duration time_late() const { return episode->length() - frames * expected; }
};

// All runs of one name inside one parent.
struct Scene {
  std::string name;
  SceneId parent;  // none at the top; a parent precedes its children
  std::uint64_t runs = 0;
  bool is_open = false;
  std::shared_ptr<const FrameTotals> totals;  // null before its first frame
};

// Where the expected length of a frame comes from.
enum class Expectation : std::uint8_t {
  Marker,
  Target,
  Pace,
  Assumed,  // frames are too few or too sparse to have a pace
};

// What a snapshot knows of frames. frame_figures.h reads the totals.
struct FrameRecord {
  FrameRules rules;
  std::optional<FrameSource> source;
  Expectation expectation = Expectation::Assumed;  // of the latest frame
  std::shared_ptr<const FrameTotals> totals;       // of the whole run; null before the first frame
  PagedVector<ClassifiedFrame, 1024> recent;       // oldest first; only those whose length is known
  std::vector<Hitch> hitches;                      // the worst and the latest, oldest first
  PagedVector<Scene, 16> scenes;
  std::optional<Timestamp> last_end;  // none while frames are being lost
};

}  // namespace rsvp
