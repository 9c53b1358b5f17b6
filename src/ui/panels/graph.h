#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "ui/panels/parts.h"

namespace rsvp::ui {

struct Curve {
  std::string name;  // for the values under the pointer
  Colour colour;
  bool is_filled = true;                                          // so that two differ in more than colour
  std::function<std::optional<double>(const GraphPoint&)> bytes;  // empty leaves a gap
};

// Curves across the time axis, with labelled axes. `unit` follows the byte figures, as "/s" does.
void draw_graph(Canvas& canvas, Box box, const View& view, std::span<const Curve> curves,
                std::string_view unit);

}  // namespace rsvp::ui
