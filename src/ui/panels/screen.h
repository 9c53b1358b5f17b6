#pragma once

#include "ui/panels/code_panel.h"
#include "ui/panels/flame_panel.h"
#include "ui/panels/function_list.h"
#include "ui/panels/mouse.h"
#include "ui/panels/page_panel.h"

namespace rsvp::ui {

// Lays the panels out, and holds what concerns the screen alone: the scale, the help and scrolling.
class Screen {
 public:
  // 1 is an ordinary monitor, 2 one of double density.
  explicit Screen(double monitor_scale = 1);

  // In pixels. The text shrinks for as long as the chosen scale does not fit.
  void resize(int width, int height);

  // Its input, if it has any, is for the presenter.
  Reaction handle(const Event& event);

  // False if the command is not the screen's own.
  bool perform(Command command);

  Canvas draw(const View& view, double frames_per_second);

  Metrics metrics() const;
  bool wants_to_quit() const { return wants_to_quit_; }

  // As of the last draw.
  Room room() const { return room_; }

 private:
  bool fits(const Metrics& metrics) const;
  void draw_panels(Canvas& canvas, const View& view, double frames_per_second);
  void draw_overview(Canvas& canvas, Box& box, const View& view, int scope_height) const;
  void draw_profile(Canvas& canvas, Box box, const View& view);

  Box area_;
  int chosen_cell_;
  bool help_open_ = false;
  bool wants_to_quit_ = false;
  FunctionList list_;
  PagePanel page_;
  FlamePanel flame_;
  CodePanel code_;
  Mouse mouse_;
  Room room_;
};

}  // namespace rsvp::ui
