#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The top line: the target's CPU use, the keys that act on the whole window, and rsvp's own cost.
int header_height(const Metrics& metrics, int width, const View& view);
void draw_header(Canvas& canvas, Box box, const View& view, double frames_per_second);

}  // namespace rsvp::ui
