#pragma once

#include "ui/toolkit/parts.h"
#include "ui/toolkit/scroller.h"

namespace rsvp::ui {

// The whole run, and its scenes.
void draw_scene_list(Canvas& canvas, Box box, const View& view, Scroller& scroller);

// All figures of the frames in the picked one, and their histogram.
void draw_frame_figures(Canvas& canvas, Box box, const View& view);

}  // namespace rsvp::ui
