#pragma once

#include "ui/terminal/cells.h"
#include "ui/toolkit/canvas.h"

namespace rsvp::ui {

inline constexpr Metrics kTerminalMetrics{.in_terminal = true};

// The whole of a terminal, in the pixels that panels count in.
Box terminal_area(int columns, int rows);

// Turns the window's shapes into terminal cells, so that both views share their panels. The panels draw in
// pixels, 8x18 to a cell, and each fill's Role says which characters stand for it. There are three passes:
//
//   1. Backgrounds are blended into the cells, and text reserves its cells.
//   2. Bars, columns, lines and dots go into the cells that are not reserved. Each thin line adds its arms
//      (left, right, up, down) to a cell, so lines that meet become one box-drawing character.
//   3. The text is written, and each foreground is made readable on its background.
//
// So no shape ever covers text, whatever the order of drawing.
Cells rasterise(const Canvas& canvas, int columns, int rows);

}  // namespace rsvp::ui
