#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

class FlamePanel {
 public:
  void draw(Canvas& canvas, Box box, const View& view);

 private:
  bool is_hover_enabled(Canvas& canvas, const Box& box);

  // After a key press, hovering is off until the pointer moves.
  std::uint64_t inputs_done_ = UINT64_MAX;
  std::optional<Pixel> paused_at_;
};

}  // namespace rsvp::ui
