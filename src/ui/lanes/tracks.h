#pragma once

#include "ui/lanes/lanes_view.h"
#include "ui/toolkit/canvas.h"

namespace rsvp::ui {

// Cuts the tracks that lie above the lanes off the top of `box`: frames, scenes, transactions and, where
// there is height for them, the graphs that have something to show. Their names take `name_width` at the
// left. Returns a line about what is under the pointer, if that is there.
Phrase draw_tracks_above_lanes(Canvas& canvas, Box& box, int name_width, const View& view);

}  // namespace rsvp::ui
