#pragma once

#include "ui/screen/panels.h"
#include "ui/terminal/cells.h"

namespace rsvp::ui {

// What a launched program has written while the view has its terminal.
struct HeldOutput {
  std::uint64_t bytes = 0;  // that have not been shown
  std::string end;          // its last bytes, unfiltered
};

// Lays the window's panels out for a terminal, which has far fewer rows.
class TerminalScreen {
 public:
  // The input, unless it is the screen's own or means nothing in a terminal.
  std::optional<Input> handle(const Event& event);

  Cells draw(const View& view, int columns, int rows, const std::optional<HeldOutput>& output = {});

  bool wants_to_quit() const { return panels_.wants_to_quit(); }

  // As of the last draw.
  Viewport viewport() const { return panels_.viewport(); }

 private:
  void draw_middle(Canvas& canvas, Box box, const View& view);

  Panels panels_;
};

}  // namespace rsvp::ui
