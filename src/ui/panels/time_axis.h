#pragma once

#include "ui/panels/parts.h"

namespace rsvp::ui {

// The last kGraphSpan across a plot. All graphs share it, so that a moment can be found in each.
class TimeAxis {
 public:
  TimeAxis(const Box& plot, const View& view) : plot_(plot), view_(view) {}

  int x_of(Timestamp time) const;

  // The grid lines, the labels in `row`, and a band behind the episode that is picked.
  void draw(Canvas& canvas, const Box& row) const;
  void draw_drop_marks(Canvas& canvas) const;

 private:
  Box plot_;
  const View& view_;
};

}  // namespace rsvp::ui
