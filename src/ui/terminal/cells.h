#pragma once

#include <vector>

#include "ui/toolkit/canvas.h"

namespace rsvp::ui {

struct Cell {
  static constexpr char32_t kRightHalf = 0;  // of the wide character before it

  char32_t glyph = U' ';
  char32_t accent = 0;  // a combining character
  Colour fg = theme::kText;
  Colour bg = theme::kBackground;
  bool bold = false;
  Role role = Role::Tint;  // of the background, for terminals without its colour
};

// A terminal's screen, row by row. It never holds a control character.
using Cells = std::vector<std::vector<Cell>>;

// 1 or 2 columns, 0 for a combining character, and -1 for what cannot be shown.
int glyph_width(char32_t glyph);

// The nearest that ASCII has.
char ascii_glyph(char32_t glyph);

// The block character that fills `eighths` of a cell, from 1 to 8.
char32_t block_from_left(int eighths);
char32_t block_from_below(int eighths);

}  // namespace rsvp::ui
