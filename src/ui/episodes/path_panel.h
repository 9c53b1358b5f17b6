#pragma once

#include "ui/toolkit/parts.h"
#include "ui/toolkit/scroller.h"

namespace rsvp::ui {

// An episode's lanes, and below them the steps of its critical path in words.
class PathPanel {
 public:
  void draw(Canvas& canvas, Box box, const View& view);

 private:
  Scroller scroller_;
};

}  // namespace rsvp::ui
