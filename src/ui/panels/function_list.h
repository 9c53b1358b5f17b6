#pragma once

#include <optional>

#include "ui/panels/parts.h"

namespace rsvp::ui {

// Functions by their own samples. It scrolls to keep the selection in sight.
class FunctionList {
 public:
  struct Drawn {
    std::size_t rows = 0;
    std::optional<Box> selection;
  };

  Drawn draw(Canvas& canvas, Box box, const View& view);

 private:
  void scroll_to(std::size_t selected, std::size_t rows, std::size_t visible);

  std::size_t first_row_ = 0;
  std::size_t visible_rows_ = 0;
};

}  // namespace rsvp::ui
