#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The longest frame in each column of pixels, against the expected length.
void draw_frame_graph(Canvas& canvas, Box box, const View& view);

}  // namespace rsvp::ui
