#pragma once

#include <memory>
#include <vector>

#include "analysis/segments/function_times.h"
#include "analysis/segments/stack_chart.h"
#include "analysis/segments/wake_up.h"
#include "ui/lanes/lane_order.h"
#include "ui/lanes/span_rows.h"

namespace rsvp::ui {

// A lane that is in sight: a strip of its thread's states, and under that `rows` of its stacks.
struct LaneView : LaneEntry {
  std::string name;
  LaneSize size = LaneSize::Fitted;
  int rows = 0;
  std::size_t first_depth = 0;  // the calls above it are the same all along the axis, or scrolled away
  TimeRange life;
  std::shared_ptr<const StackChart> chart;  // null for a heading
  std::vector<CallSlice> slices;
  std::vector<TimeRange> marks;  // where the selected function or a match of the search ran
};

// The row of a lane's states, above row 0 of its stacks.
inline constexpr int kStateRow = -1;

int state_strip_height(const Metrics& metrics);
int lane_height(const Metrics& metrics, int rows);

// The functions to mark, and when they ran. It is kept while the axis moves.
struct Marks {
  FunctionId selected;
  std::string search;
  std::shared_ptr<const Snapshot> snapshot;
  std::weak_ptr<const ProfileView> made_with;
  std::vector<bool> functions;
  FunctionTimes times;

  bool has(FunctionId function) const {
    return function.value < functions.size() && functions[function.value];
  }
};

// The timeline: what each thread did along the axis, cut to the viewport.
struct LanesView {
  std::shared_ptr<const SegmentSource> source;
  TimeRange axis;
  Merges merges;
  Duration grain{};  // of the narrowest shape
  SpanRows scenes;
  SpanRows transactions;
  std::vector<LaneEntry> order;
  std::size_t first = 0;  // of `order`, in sight
  std::vector<LaneView> lanes;
  std::shared_ptr<const Marks> marks;  // null if nothing is marked
  int selected_row = kStateRow;        // of the selected slice
  std::optional<EndedWait> wait;       // the selected one, or the one that led to the selected slice

  const Snapshot& snapshot() const { return source->snapshot(); }
  const LaneView* find(ThreadId thread) const;
  // In `order`, of the lane that the keys act on.
  std::size_t chosen(const LanesState& state) const;
};

// `view` has the new axis and profile, and still the lanes from before. Null while the page is closed.
std::shared_ptr<const LanesView> make_lanes_view(const View& view);

// The kinds of Part::Lanes.
enum class LaneSpot : std::uint8_t {
  Name,         // its id is the thread
  Heading,      // its id is the process
  Scene,        // its id and its extent are its begin and end
  Transaction,  // likewise
  History,      // the bar that shows where the axis is
  States,       // its id is the time of the left edge, and its extent the thread. Each row below has the next
};

}  // namespace rsvp::ui
