#pragma once

#include "ui/screen/panels.h"
#include "ui/screen/scaling.h"

namespace rsvp::ui {

// Lays the panels out for the window, and holds its scale and its mouse.
class Screen {
 public:
  // 1 is an ordinary monitor, 2 one of double density.
  explicit Screen(double monitor_scale = 1) { set_monitor_scale(monitor_scale); }
  void set_monitor_scale(double scale) { scaling_.set_monitor_scale(scale); }

  // In pixels.
  void resize(int width, int height) { area_ = {0, 0, width, height}; }

  // The result has an input only if the screen did not consume it.
  Reaction handle(const Event& event);

  // False if the command is not the screen's own.
  bool perform(Command command);

  Canvas draw(const View& view, double frames_per_second);

  Metrics metrics() const { return scaling_.metrics(area_); }
  bool wants_to_quit() const { return panels_.wants_to_quit(); }

  // As of the last draw.
  Viewport viewport() const { return panels_.viewport(); }

 private:
  bool is_compact() const;
  void draw_panels(Canvas& canvas, const View& view, double frames_per_second);
  void draw_overview(Canvas& canvas, Box& box, const View& view, int bars_height) const;
  void draw_compact_overview(Canvas& canvas, Box& box, const View& view, int bars_height) const;

  Box area_;
  Scaling scaling_;
  Mouse mouse_;
  Panels panels_;
};

}  // namespace rsvp::ui
