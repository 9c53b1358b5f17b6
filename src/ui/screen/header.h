#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The top line: the target's CPU use, the keys that act on the whole window, and rsvp's own cost.
// It cuts its strip off the top of `screen`.
void draw_header(Canvas& canvas, Box& screen, const View& view, double frames_per_second);

}  // namespace rsvp::ui
