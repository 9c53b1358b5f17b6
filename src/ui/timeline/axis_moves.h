#pragma once

#include "ui/presenter/control.h"

// The moves of the time axis that the graphs and the lanes share.
namespace rsvp::ui {

// Keeps the axis where it is given. At the present, it goes on following that.
void hold_axis(const View& view, const TimeRange& axis, TimelineState& timeline);

// A range takes the place of a pick. `spike` says what it is, if it was found as one.
Outcome choose_range(const View& view, ViewState& state, const TimeRange& range, std::string spike = "");

// By so many scales, out for positive ones. `around` stays where it is on the screen.
Outcome zoom_axis(int scales, Timestamp around, const View& view, TimelineState& timeline);
Outcome pan_axis(const TimeRange& to, const View& view, TimelineState& timeline);

// Makes `time` fill the axis, but for a margin.
void fit_axis(const TimeRange& time, TimelineState& timeline);
// Moves the axis as little as it takes to show `time`, and fits it to that if it would be hard to see.
void reveal_time(const TimeRange& time, const View& view, TimelineState& timeline);

// The time at `share` of a plot's width. A live axis moves on, so `spot` has its left edge as it was drawn.
Timestamp pointed_time(const View& view, const Spot& spot, double share);

}  // namespace rsvp::ui
