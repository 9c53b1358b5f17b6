#pragma once

#include "ui/toolkit/scroller.h"
#include "ui/trees/detail.h"

namespace rsvp::ui {

// The selected function's callers, its callees, or both.
class TreePanel {
 public:
  // Returns how many rows of them fit.
  std::size_t draw(Canvas& canvas, const DetailPlace& place, const View& view);

 private:
  void draw_tree(Canvas& canvas, Box box, const View& view, bool outgoing);

  Scroller callers_;
  Scroller callees_;
};

}  // namespace rsvp::ui
