#pragma once

#include <optional>

#include "ui/toolkit/parts.h"
#include "ui/toolkit/scroller.h"

namespace rsvp::ui {

// The profile, a row for each function. It scrolls to keep the selection visible.
class FunctionList {
 public:
  struct Drawn {
    std::size_t rows = 0;
    std::optional<Box> selection;
  };

  Drawn draw(Canvas& canvas, Box box, const View& view);

 private:
  Scroller scroller_;
};

}  // namespace rsvp::ui
