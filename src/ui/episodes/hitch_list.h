#pragma once

#include "ui/toolkit/parts.h"
#include "ui/toolkit/scroller.h"

namespace rsvp::ui {

// The commonest causes, and below them the hitches, latest first.
void draw_hitch_list(Canvas& canvas, Box box, const View& view, Scroller& scroller);

// Every cause, with what it has cost.
void draw_hitch_groups(Canvas& canvas, Box box, const View& view, Scroller& scroller);

}  // namespace rsvp::ui
