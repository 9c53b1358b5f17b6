#pragma once

#include <optional>

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// Draws an episode (a hitch, a transaction or a crash) with one lane for each thread:
//
//   main     [running]-----------------[running]    boxes: the critical path
//                    v                 ^            arrows: wake-ups, dotted if inferred
//   loader   --------[runnable][running]--------    thin bars: what a thread did off the path
//            0       10 ms     20 ms
//
// It paints back to front: the axis, thin bars, other wake-ups, the path's boxes, and the path's arrows.
// Arrows that would overlap are skipped. It cuts its space off the top of `box`, and leaves out the last
// lanes to stay within `most_height`. `step` is the picked step of the path.
void draw_lanes(Canvas& canvas, Box& box, int most_height, const PathView& path,
                std::optional<std::size_t> step);

// The columns that the names of threads get. Those of other processes can be longer than there is room for.
int name_columns_in(const Canvas& canvas, const Box& box, const PathView& path);

}  // namespace rsvp::ui
