#pragma once

#include <functional>

#include "ui/timeline/timeline_view.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The kinds of Part::Timeline. The extent of such a spot is the plot's width, in hairlines.
enum class AxisSpot : std::uint8_t {
  Graph,
  Frames,  // a click picks a frame
  Ruler,   // a drag zooms to its range
};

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

  TimeAxis(const Box& plot, const View& view, AxisSpot kind = AxisSpot::Graph)
      : plot_(plot), view_(view), time_(view.timeline->axis), kind_(kind) {}

  int x_of(Timestamp time) const;

  // Draws the grid, then `draw_plot`, then the band. `row` gets the labels, or the values under the pointer.
  // Those are also returned, for a caller that has no row for them.
  Phrase draw(Canvas& canvas, const Box& row, const std::function<void()>& draw_plot,
              const Readout& readout) const;
  void draw_drop_marks(Canvas& canvas) const;

  // For a panel that draws the rest itself.
  Timestamp time_at(int x) const;
  Spot spot(const Metrics& metrics) const;
  void draw_grid(Canvas& canvas, const Box& row) const;

 private:
  void draw_ages(Canvas& canvas, const Box& row) const;
  void draw_band(Canvas& canvas) const;
  Box label_place(const Metrics& metrics, const Box& row, int x, const Phrase& text) const;

  Box plot_;
  const View& view_;
  TimeRange time_;
  AxisSpot kind_;
};

}  // namespace rsvp::ui
