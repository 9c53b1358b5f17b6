#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

struct Curve {
  std::string name;  // for the values under the pointer
  Colour colour;
  bool is_filled = true;                                          // so that two differ in more than colour
  std::function<std::optional<double>(const GraphPoint&)> value;  // empty leaves a gap
};

enum class GraphUnit : std::uint8_t { Bytes, BytesPerSecond, Cores, Seconds, PerSecond };

struct Graph {
  std::vector<Curve> curves;
  GraphUnit unit = GraphUnit::Bytes;
};

// Graphs with this label width line up with the graph of frames.
inline constexpr int kGraphLabelColumns = kTimeColumns + 1;

// Curves across the time axis, with labelled axes.
void draw_graph(Canvas& canvas, Box box, const View& view, const Graph& graph,
                int label_columns = kGraphLabelColumns);

// The value at the top of the graph's plot.
std::string top_text(const View& view, const Graph& graph);

// The curves alone, in a row. It returns the values under the pointer, if that is there.
Phrase draw_sparkline(Canvas& canvas, const Box& plot, const View& view, const Graph& graph);

}  // namespace rsvp::ui
