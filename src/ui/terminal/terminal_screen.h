#pragma once

#include "ui/code/code_panel.h"
#include "ui/episodes/page_panel.h"
#include "ui/flame/flame_panel.h"
#include "ui/functions/function_list.h"
#include "ui/functions/search_field.h"
#include "ui/screen/help.h"
#include "ui/terminal/cells.h"
#include "ui/trees/tree_rows.h"

namespace rsvp::ui {

// What a launched program has written while the view has its terminal.
struct HeldOutput {
  std::uint64_t bytes = 0;  // that have not been shown
  std::string end;          // the last that it wrote, as they are
};

// Lays the window's panels out for a terminal, which has far fewer rows.
class TerminalScreen {
 public:
  // The input, unless it is the screen's own or means nothing in a terminal.
  std::optional<Input> handle(const Event& event);

  Cells draw(const View& view, int columns, int rows, const std::optional<HeldOutput>& output = {});

  bool wants_to_quit() const { return wants_to_quit_; }

  // As of the last draw.
  Viewport room() const { return room_; }

 private:
  bool is_own(Command command);
  void draw_middle(Canvas& canvas, Box box, const View& view);
  void draw_profile(Canvas& canvas, Box box, const View& view);

  bool one_column_ = false;
  bool help_open_ = false;
  bool wants_to_quit_ = false;
  SearchField search_;
  HelpPanel help_;
  PagePanel page_;
  FunctionList list_;
  TreePanel trees_;
  CodePanel code_;
  FlamePanel flame_;
  Viewport room_;
};

}  // namespace rsvp::ui
