#pragma once

#include <cstddef>
#include <optional>

#include "ui/toolkit/canvas.h"

namespace rsvp::ui {

// Which rows of a list are in sight. It moves no further than it must to show the selected one. The wheel and
// the scroll bar move it freely, until the next key or click. It must stay in place from frame to frame.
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
  std::optional<std::uint64_t> scrolled_after_;  // so many inputs
  double grip_ = 0;                              // where the thumb is held, in rows from its top
};

}  // namespace rsvp::ui
