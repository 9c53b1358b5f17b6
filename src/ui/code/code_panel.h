#pragma once

#include "ui/toolkit/scroller.h"
#include "ui/trees/detail.h"

namespace rsvp::ui {

class CodePanel {
 public:
  // Returns how many rows of code fit.
  std::size_t draw(Canvas& canvas, const DetailPlace& place, const View& view);

 private:
  Scroller scroller_;
  std::uint64_t recentrings_ = 0;
  std::size_t visible_rows_ = 0;
};

}  // namespace rsvp::ui
