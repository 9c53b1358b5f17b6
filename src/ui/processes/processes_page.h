#pragma once

#include "ui/toolkit/parts.h"
#include "ui/toolkit/scroller.h"

namespace rsvp::ui {

class ProcessesPage {
 public:
  // For the strip with the tabs.
  static Phrase keys(const View& view);

  // Below that strip.
  void draw(Canvas& canvas, Box box, const View& view);

 private:
  Scroller scroller_;
};

}  // namespace rsvp::ui
