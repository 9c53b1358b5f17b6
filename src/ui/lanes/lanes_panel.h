#pragma once

#include "ui/presenter/view.h"
#include "ui/toolkit/canvas.h"
#include "ui/toolkit/hover_pause.h"

namespace rsvp::ui {

// The timeline page:
//
//             |======[ axis ]=========|       where the axis lies in the history
//             12.30 s     12.35 s             the ruler
//   frames    [16.7][  48.2 ms   ][16.7]      tracks
//   main      ======------------======        a lane: its states,
//             [update][load_level][draw]      and its stacks
//                     [ waiting  ]
//   loader    ------============------
//   two lines on what is under the pointer, or selected
class LanesPanel {
 public:
  // For the strip with the tabs.
  static Phrase keys(const View& view);

  // Below that strip.
  void draw(Canvas& canvas, Box box, const View& view);
  const LanesViewport& viewport() const { return viewport_; }

 private:
  LanesViewport viewport_;
  HoverPause hover_;
};

// The page's part of the height that it shares with the profile.
int lanes_page_height(const Metrics& metrics, int height, const View& view);

}  // namespace rsvp::ui
