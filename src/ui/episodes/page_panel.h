#pragma once

#include "ui/episodes/path_panel.h"
#include "ui/lanes/lanes_panel.h"
#include "ui/processes/processes_page.h"
#include "ui/threads/threads_page.h"

namespace rsvp::ui {

// Any page but the overview: tabs, a list on the left, and on the right what is picked in it.
class PagePanel {
 public:
  void draw(Canvas& canvas, Box box, const View& view);

  // As of the last draw.
  const LanesViewport& lanes_viewport() const { return lanes_.viewport(); }

 private:
  Scroller list_;
  Scroller causes_;
  Scroller failing_stack_;
  PathPanel path_;
  LanesPanel lanes_;
  ThreadsPage threads_;
  ProcessesPage processes_;
};

}  // namespace rsvp::ui
