#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The frame rate, the last hitch and the graph of frame times. Without a source of frames it is one line.
int frames_height(const Metrics& metrics, int width, const View& view, int graph_rows);
void draw_frames(Canvas& canvas, Box box, const View& view);

// The graph's bars alone.
void draw_frame_bars(Canvas& canvas, const Box& plot, const View& view);

}  // namespace rsvp::ui
