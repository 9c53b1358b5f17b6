#pragma once

#include "ui/panels/detail.h"

namespace rsvp::ui {

class CodePanel {
 public:
  // Returns how many rows of code fit.
  std::size_t draw(Canvas& canvas, const DetailPlace& place, const View& view);
};

}  // namespace rsvp::ui
