#pragma once

#include "ui/code/code_panel.h"
#include "ui/episodes/page_panel.h"
#include "ui/flame/flame_panel.h"
#include "ui/functions/function_list.h"
#include "ui/functions/search_field.h"
#include "ui/screen/help.h"
#include "ui/screen/scaling.h"
#include "ui/toolkit/mouse.h"
#include "ui/trees/tree_rows.h"

namespace rsvp::ui {

// Lays the panels out, and holds what concerns the screen alone: the scale, the help, typing and scrolling.
class Screen {
 public:
  // 1 is an ordinary monitor, 2 one of double density.
  explicit Screen(double monitor_scale = 1) { set_monitor_scale(monitor_scale); }
  void set_monitor_scale(double scale) { scaling_.set_monitor_scale(scale); }

  // In pixels.
  void resize(int width, int height) { area_ = {0, 0, width, height}; }

  // Its input, if it has any, is not the screen's own.
  Reaction handle(const Event& event);

  // False if the command is not the screen's own.
  bool perform(Command command);

  Canvas draw(const View& view, double frames_per_second);

  Metrics metrics() const { return scaling_.metrics(area_); }
  bool wants_to_quit() const { return wants_to_quit_; }

  // As of the last draw.
  Viewport room() const { return room_; }

 private:
  bool is_compact() const;
  void draw_panels(Canvas& canvas, const View& view, double frames_per_second);
  void draw_overview(Canvas& canvas, Box& box, const View& view, int bars_height) const;
  void draw_compact_overview(Canvas& canvas, Box& box, const View& view, int bars_height) const;
  void draw_profile(Canvas& canvas, Box box, const View& view);
  void draw_detail(Canvas& canvas, const DetailPlace& place, const View& view);

  Box area_;
  Scaling scaling_;
  bool compact_by_choice_ = false;
  bool help_open_ = false;
  bool wants_to_quit_ = false;
  SearchField search_;
  Mouse mouse_;
  HelpPanel help_;
  PagePanel page_;
  FunctionList list_;
  TreePanel trees_;
  CodePanel code_;
  FlamePanel flame_;
  Viewport room_;
};

}  // namespace rsvp::ui
