#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The terminal's form of the graphs: frames (or else the CPU), memory and I/O under one another, on one time
// axis. Each has its figures on the left, and needs only one row.
int gauges_height(const Metrics& metrics, int width, const View& view, int rows_each);
void draw_gauges(Canvas& canvas, Box box, const View& view, int rows_each);

}  // namespace rsvp::ui
