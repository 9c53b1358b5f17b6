#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/history/time_range.h"
#include "model/ids.h"
#include "ui/toolkit/canvas.h"

namespace rsvp::ui {

// The space that the lanes have, in pixels.
struct LanesViewport {
  Metrics metrics;
  int width = 1000;
  int height = 300;

  bool operator==(const LanesViewport&) const = default;
};

struct ThreadTime {
  ThreadId thread;
  TimeRange time;
};

// What is selected in a lane: a call, a wait under its stack, or a stretch of the thread's states.
struct LaneSlice : ThreadTime {
  std::vector<FunctionId> path;     // a CallPath; empty for a stretch
  std::optional<ThreadTime> woken;  // the wait that led here, to its waker
};

enum class LaneSize : std::uint8_t { Fitted, Unfolded, Folded };

struct LanesState {
  std::optional<LaneSlice> slice;
  std::vector<std::optional<LaneSlice>> trail;  // from where wakers were followed
  ThreadId thread;                              // whose lane the keys act on; none for the first
  std::map<ThreadId, LaneSize> sizes;
  std::set<ProcessId> folded_processes;
  std::vector<ThreadId> pinned;
  std::size_t first_lane = 0;
  bool is_scrolled = false;  // by the mouse, so the chosen lane may be out of sight
  bool is_tall = false;      // in the profile's place too

  void deselect() {
    slice.reset();
    trail.clear();
  }
};

}  // namespace rsvp::ui
