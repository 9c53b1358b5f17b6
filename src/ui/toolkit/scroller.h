#pragma once

#include <cstddef>
#include <optional>

#include "ui/toolkit/canvas.h"

namespace rsvp::ui {

// The visible rows of a list. It scrolls just enough to show the selected row. The wheel and the scroll bar
// move it freely, until the next key or click. It must not move in memory: the canvas's areas point to it.
class Scroller {
 public:
  struct Range {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  // If there are more rows than fit, the scroll bar is in the last character's width of `box`.
  Range follow(Canvas& canvas, const Box& box, std::optional<std::size_t> selected, std::size_t rows);

  // For a list without a selection.
  void scroll_by(std::ptrdiff_t rows);

 private:
  void draw_bar(Canvas& canvas, const Box& box, std::size_t rows);

  std::size_t first_row_ = 0;
  std::size_t visible_rows_ = 0;
  std::optional<std::uint64_t> scrolled_after_;  // inputs_done() at the last mouse scroll
  double grip_ = 0;                              // where the thumb is held, in rows from its top
};

}  // namespace rsvp::ui
