#pragma once

#include "ui/panels/parts.h"

namespace rsvp::ui {

class FlamePanel {
 public:
  void draw(Canvas& canvas, Box box, const View& view);
};

}  // namespace rsvp::ui
