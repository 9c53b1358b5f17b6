#pragma once

#include <functional>

#include "ui/timeline/timeline_view.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// Maps time to the pixels of one plot. All graphs show the same TimelineView::axis, so one selection, zoom or
// scroll applies to all of them.
//
//   held_time()   |------------------------------------| now
//   axis                    |====================|       the plot's width; x_of() clamps to it
//   range or pick                  [-----]               drawn as a band
//
// A live axis moves between a frame and the click on it. So the plot's Spot carries the time of its left edge
// as drawn, and the click selects the moment that the user saw.
class TimeAxis {
 public:
  // The values in a time range. Empty if there are none.
  using Readout = std::function<Phrase(const TimeRange&)>;

  TimeAxis(const Box& plot, const View& view) : plot_(plot), view_(view), time_(view.timeline->axis) {}

  int x_of(Timestamp time) const;

  // Draws the grid, then `draw_plot`, then the band. `row` gets the labels, or the values under the pointer.
  // Those are also returned, for a caller that has no row for them.
  Phrase draw(Canvas& canvas, const Box& row, const std::function<void()>& draw_plot,
              const Readout& readout) const;
  void draw_drop_marks(Canvas& canvas) const;

 private:
  Timestamp time_at(int x) const;
  void draw_grid(Canvas& canvas, const Box& row) const;
  void draw_band(Canvas& canvas) const;
  Box label_place(const Metrics& metrics, const Box& row, int x, const Phrase& text) const;

  Box plot_;
  const View& view_;
  TimeRange time_;
};

}  // namespace rsvp::ui
