#pragma once

#include "ui/lanes/lanes_view.h"
#include "ui/presenter/control.h"

// Selecting what a lane shows. Each returns nothing if there is no such slice.
namespace rsvp::ui {

// What is drawn in a row at that time, or within a grain of it. Null if nothing is.
const CallSlice* slice_at(const LaneView& lane, int row, Timestamp time, Duration grain);
// The state at that time, for as long as it lasted.
std::optional<TimeRange> stretch_at(const LanesView& lanes, const LaneView& lane, Timestamp time);

Reply select_at(const LaneView& lane, int row, Timestamp time, const View& view, ViewState& state);
// Up and down lead through a lane's rows, and on to the next lane.
Reply select_vertically(bool down, const View& view, ViewState& state);
Reply select_sideways(bool later, const View& view, ViewState& state);

// From the longest wait of what is selected, or else from the wait before that, to what its waker was doing.
Outcome go_to_waker(const View& view, ViewState& state);
Reply return_from_waker(const View& view, ViewState& state);

}  // namespace rsvp::ui
