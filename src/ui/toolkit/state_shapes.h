#pragma once

#include "model/scheduling.h"
#include "ui/toolkit/canvas.h"

// How threads' states and wake-ups look, in a path and in the timeline.
namespace rsvp::ui {

// They start at fixed places, so that neighbouring stretches continue each other.
void draw_stripes(Canvas& canvas, const Box& box, Colour colour);

// Running is solid, runnable striped and waiting hollow, so that colour is not the only cue. The stripes keep
// clear of a label at the left.
void draw_state_box(Canvas& canvas, const Box& box, Activity state, int label_width = 0);

void draw_outline(Canvas& canvas, Box box, int pen, Colour colour);

struct Stroke {
  Colour colour;
  bool is_dotted = false;
  bool has_head = true;
};

// An arrow from one lane to another.
void draw_link(Canvas& canvas, int x, int from_y, int to_y, const Stroke& stroke);

}  // namespace rsvp::ui
