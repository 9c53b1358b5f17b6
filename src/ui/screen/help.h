#pragma once

#include "ui/toolkit/parts.h"
#include "ui/toolkit/scroller.h"

namespace rsvp::ui {

// Every key. It scrolls where they do not all fit.
class HelpPanel {
 public:
  static int wanted_height(const Metrics& metrics, int width);
  void draw(Canvas& canvas, Box box);

  // False if the command is no movement.
  bool scroll(Command command);

 private:
  Scroller scroller_;
  std::size_t visible_rows_ = 0;
};

}  // namespace rsvp::ui
