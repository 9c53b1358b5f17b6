#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "ui/panels/parts.h"

namespace rsvp::ui {

struct Curve {
  Colour colour;
  std::function<std::optional<double>(const Rates&)> bytes;  // empty leaves a gap
};

// Curves over the last kGraphSpan, with labelled axes. `unit` follows the byte figures, as "/s" does.
void draw_graph(Canvas& canvas, Box box, const View& view, std::span<const Curve> curves,
                std::string_view unit);

}  // namespace rsvp::ui
