#pragma once

#include "ui/panels/parts.h"

namespace rsvp::ui {

// Memory and I/O side by side, each with its figures and a graph. `body_rows` is four or more.
int resources_height(const Metrics& metrics, int width, const View& view, int body_rows);
void draw_resources(Canvas& canvas, Box box, const View& view);

}  // namespace rsvp::ui
