#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// Above the profile: which episodes it is narrowed to, and what its waits add up to. Often it is empty.
int scope_bar_height(const Metrics& metrics, int width, const View& view);
void draw_scope_bar(Canvas& canvas, Box box, const View& view);

}  // namespace rsvp::ui
