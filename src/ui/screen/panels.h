#pragma once

#include "ui/code/code_panel.h"
#include "ui/episodes/page_panel.h"
#include "ui/flame/flame_panel.h"
#include "ui/functions/function_list.h"
#include "ui/functions/search_field.h"
#include "ui/screen/command_list.h"
#include "ui/screen/help.h"
#include "ui/trees/tree_rows.h"

namespace rsvp::ui {

// The panels that keep a state of their own: the help, typing and scrolling. The window and the terminal
// view differ only in the space that they give them.
class Panels {
 public:
  // Of the tree or the code, in pixels.
  struct DetailSize {
    int width = 0;   // beside the list; 0 for one column
    int height = 0;  // under it, where there are enough rows
  };

  // Returns `meaning`, the event's usual reaction, unless the search field or the panels consume the event.
  Reaction handle(const Event& event, const Reaction& meaning);

  // False if the command is not their own.
  bool perform(Command command);

  // The help, or the list of commands.
  int help_height(const Metrics& metrics, int width) const;
  void draw_help(Canvas& canvas, const Box& box);
  void draw_page(Canvas& canvas, const Box& box, const View& view);
  int bars_height(const Metrics& metrics, int width, const View& view) const;
  // Cuts their space off the top of `box`.
  void draw_bars(Canvas& canvas, Box& box, const View& view) const;
  void draw_profile(Canvas& canvas, Box box, const View& view, DetailSize detail);

  void note_drawn(const Canvas& canvas) { warnings_on_screen_ = canvas.warnings(); }

  bool is_help_open() const { return help_open_ || commands_.is_open(); }
  bool wants_one_column() const { return one_column_; }
  bool wants_to_quit() const { return wants_to_quit_; }

  // As of the last draw.
  Viewport viewport() const { return viewport_; }

 private:
  Reaction react(std::optional<Reaction> typing, const Reaction& meaning);

  bool one_column_ = false;
  bool help_open_ = false;
  bool wants_to_quit_ = false;
  SearchField search_;
  HelpPanel help_;
  CommandList commands_;
  PagePanel page_;
  FunctionList list_;
  TreePanel trees_;
  CodePanel code_;
  FlamePanel flame_;
  Viewport viewport_;
  std::vector<Warning> warnings_on_screen_;
};

inline constexpr int kLeastStackedRows = 16;  // for the list with its detail under it

}  // namespace rsvp::ui
