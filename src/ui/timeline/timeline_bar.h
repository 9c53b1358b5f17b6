#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// Above the profile: which time and which threads it is narrowed to. Often it is empty.
int timeline_bar_height(const Metrics& metrics, int width, const View& view);
void draw_timeline_bar(Canvas& canvas, Box box, const View& view);

}  // namespace rsvp::ui
