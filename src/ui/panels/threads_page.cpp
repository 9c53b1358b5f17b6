#include "ui/panels/threads_page.h"

namespace rsvp::ui {

Phrase ThreadsPage::keys(const View& /*view*/) {
  return {};
}

void ThreadsPage::draw(Canvas& canvas, Box box, const View& /*view*/) {
  canvas.begin_panel(box);
}

}  // namespace rsvp::ui
