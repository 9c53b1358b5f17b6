#pragma once

#include "ui/toolkit/graph.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {

Graph cpu_graph();
Graph memory_graph(const View& view);
Graph io_graph(TrafficKind kind);

// "1.5 KB/s" for a part of the traffic, marked if that is an estimate.
std::string traffic_text(const Traffic& traffic, double bytes);

// " fault/s" after a rate that is shown as 1, and otherwise " faults/s".
Phrase per_second(double rate, const std::string& noun);

// Why the I/O figures are missing or in doubt.
Messages io_messages(const Metrics& metrics, int width, const View& view);

// Memory and I/O side by side, each with its figures and a graph. `body_rows` is four or more. A graph of
// zeros gives its width to the other, and if both are flat they shrink to one strip.
int resources_height(const Metrics& metrics, int width, const View& view, int body_rows);
void draw_resources(Canvas& canvas, Box box, const View& view);

// The same in one column. With no `graph_rows`, each is one strip, with a small graph in it.
int stacked_resources_height(const Metrics& metrics, int width, const View& view, int graph_rows);
void draw_stacked_resources(Canvas& canvas, Box box, const View& view);

// For under the top line, which has its figures.
void draw_cpu_graph(Canvas& canvas, const Box& box, const View& view);

}  // namespace rsvp::ui
