#pragma once

#include <optional>

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// What each thread did during an episode, with its wake-ups and its critical path, a time axis and a legend.
// It cuts its room off the top of `box`, and leaves out the last lanes to stay within `most_height`.
void draw_lanes(Canvas& canvas, Box& box, int most_height, const PathView& path,
                std::optional<std::size_t> step);

}  // namespace rsvp::ui
