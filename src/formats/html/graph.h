#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "formats/html/markup.h"

namespace rsvp::html {

struct Series {
  std::string_view style;
  std::string_view label;  // empty to leave it out of the legend
};

// A time range, in seconds from the start of the run.
struct Column {
  double from = 0;
  double to = 0;
  std::array<double, 3> values{};  // one for each series
  std::string text;                // shown on pointing at it
};

enum class Unit : std::uint8_t { Percent, Bytes, BytesPerSecond, Milliseconds };

struct Graph {
  std::string_view title;
  std::string remark;
  Unit unit = Unit::Percent;
  double least_top = 0;  // so that tiny values do not fill the graph
  double most_top = 0;   // so that one stall does not flatten the rest; 0 for no limit
  bool has_bars = false;
  std::vector<Series> series;
  std::vector<Column> columns;  // oldest first, and not empty
};

// Drawn in SVG, with a time axis that spans at least these seconds.
Markup draw(const Graph& graph, double from, double to);

// Labels at round values, for a scale that is as wide as its parent.
Markup axis(double from, double to, std::string_view unit);

}  // namespace rsvp::html
