#pragma once

#include "ui/panels/code_panel.h"
#include "ui/panels/flame_panel.h"
#include "ui/panels/function_list.h"
#include "ui/panels/help.h"
#include "ui/panels/page_panel.h"
#include "ui/panels/search_field.h"
#include "ui/panels/tree_rows.h"
#include "ui/terminal/cells.h"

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
  Room room() const { return room_; }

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
  Room room_;
};

}  // namespace rsvp::ui
