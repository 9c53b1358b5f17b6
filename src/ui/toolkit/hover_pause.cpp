#include "ui/toolkit/hover_pause.h"

#include <utility>

namespace rsvp::ui {

bool HoverPause::allows_hover(Canvas& canvas, const Box& box) {
  if (std::exchange(inputs_done_, canvas.inputs_done()) != canvas.inputs_done()) {
    paused_at_ = canvas.is_under_pointer(box) ? canvas.hover(box) : std::nullopt;
  } else if (paused_at_ && canvas.hover(box) != paused_at_) {
    paused_at_.reset();
  }
  return !paused_at_;
}

}  // namespace rsvp::ui
