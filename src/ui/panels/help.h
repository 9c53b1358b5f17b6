#pragma once

#include "ui/panels/parts.h"

namespace rsvp::ui {

// Every key in the table, by group.
int help_height(const Metrics& metrics, int width);
void draw_help(Canvas& canvas, Box box);

}  // namespace rsvp::ui
