#pragma once

#include "ui/terminal/cells.h"
#include "ui/toolkit/canvas.h"

namespace rsvp::ui {

inline constexpr Metrics kTerminalMetrics{.in_terminal = true};

// The whole of a terminal, in the pixels that panels count in.
Box terminal_area(int columns, int rows);

// Turns the shapes that the window's panels draw into characters, each fill as its role says. Text
// always wins over the rest.
Cells rasterise(const Canvas& canvas, int columns, int rows);

}  // namespace rsvp::ui
