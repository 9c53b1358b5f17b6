#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The bottom line: how samples are taken and how many are in view, with notices above it. It cuts its strip
// off the bottom of `screen`.
void draw_footer(Canvas& canvas, Box& screen, const View& view);

}  // namespace rsvp::ui
