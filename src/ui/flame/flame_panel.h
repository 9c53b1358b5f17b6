#pragma once

#include "ui/toolkit/hover_pause.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {

class FlamePanel {
 public:
  void draw(Canvas& canvas, Box box, const View& view);

 private:
  HoverPause hover_;
};

}  // namespace rsvp::ui
