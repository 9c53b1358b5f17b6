#pragma once

#include "ui/lanes/lanes_view.h"
#include "ui/timeline/time_axis.h"

namespace rsvp::ui {

// It follows from the name alone, so it is the same at every zoom and in every run.
Colour call_colour(const Snapshot& snapshot, FunctionId function);

// The part of `track` that a time takes, and at least `least` pixels of it.
Box part_of_track(const Box& track, const TimeAxis& axis, const TimeRange& time, int least);

// Of a lane whose plot is `box`: its strip of states, or a row of its stacks.
Box lane_row(const Metrics& metrics, const Box& box, const LaneView& lane, int row);

// The states, the marks and the stacks.
void draw_lane(Canvas& canvas, const Box& box, const TimeAxis& axis, const LanesView& lanes,
               const LaneView& lane);

}  // namespace rsvp::ui
