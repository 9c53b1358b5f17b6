#pragma once

#include "ui/toolkit/graph.h"

// What takes the place of the frames in a program that has none: its requests, or else its stalls.
namespace rsvp::ui {

// These need the page's `served`.
Phrase served_figures(const View& view);
void draw_last_slow(Canvas& canvas, const Box& row, const View& view);

// "98k/s".
std::string request_rate_text(const View& view);
Graph latency_graph();
Graph request_rate_graph();
// Both, side by side, if there are requests.
void draw_request_graphs(Canvas& canvas, Box box, const View& view);

}  // namespace rsvp::ui
