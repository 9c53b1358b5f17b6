#include "ui/panels/flame_panel.h"

namespace rsvp::ui {

void FlamePanel::draw(Canvas& canvas, Box box, const View& /*view*/) {
  canvas.begin_panel(box);
  draw_strip(canvas, box, heading("FLAME GRAPH"), hint_before(Command::ToggleFlame, "list"));
}

}  // namespace rsvp::ui
