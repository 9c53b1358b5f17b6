#pragma once

#include "ui/toolkit/canvas.h"

namespace rsvp::ui {

// After a key or a click, a panel describes its selection until the pointer moves, wherever that happens to
// rest.
class HoverPause {
 public:
  bool allows_hover(Canvas& canvas, const Box& box);

 private:
  std::uint64_t inputs_done_ = 0;
  std::optional<Pixel> paused_at_;
};

}  // namespace rsvp::ui
