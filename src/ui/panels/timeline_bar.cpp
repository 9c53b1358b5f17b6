#include "ui/panels/timeline_bar.h"

namespace rsvp::ui {

int timeline_bar_height(const Metrics& /*metrics*/, int /*width*/, const View& /*view*/) {
  return 0;
}

void draw_timeline_bar(Canvas& canvas, Box box, const View& /*view*/) {
  canvas.begin_panel(box);
}

}  // namespace rsvp::ui
