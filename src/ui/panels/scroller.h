#pragma once

#include <cstddef>

#include "ui/panels/canvas.h"

namespace rsvp::ui {

// Which rows of a list are in sight. It moves no further than it must to show the selected one.
class Scroller {
 public:
  struct Range {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  // Draws the thumb at the right edge of `box`, if there are more rows than fit.
  Range follow(Canvas& canvas, const Box& box, std::size_t selected, std::size_t rows);

 private:
  std::size_t first_row_ = 0;
  std::size_t visible_rows_ = 0;
};

}  // namespace rsvp::ui
