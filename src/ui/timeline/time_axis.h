#pragma once

#include <functional>

#include "ui/timeline/timeline_view.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The time across a plot. All graphs share it, so that a moment can be found in each.
class TimeAxis {
 public:
  // The values in some time. Empty if there are none.
  using Readout = std::function<Phrase(const TimeRange&)>;

  TimeAxis(const Box& plot, const View& view) : plot_(plot), view_(view), time_(view.timeline->axis) {}

  int x_of(Timestamp time) const;

  // The grid, and over what `draw_plot` draws, a band for the range or the pick. `row` gets the labels, or
  // the values under the pointer. It returns those, for a caller that has no row for them.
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
