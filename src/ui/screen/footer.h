#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The bottom line: how samples are taken and how many are in view, under the answer to the last key.
int footer_height(const Metrics& metrics, int width, const View& view);
void draw_footer(Canvas& canvas, Box box, const View& view);

}  // namespace rsvp::ui
