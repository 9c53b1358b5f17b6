#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ui/toolkit/canvas.h"
#include "ui/toolkit/event.h"
#include "ui/toolkit/scroller.h"

namespace rsvp::ui {

// Finds a command by words from its title, and gives it. While it is open, all keys are its own.
class CommandList {
 public:
  static int wanted_height(const Metrics& metrics) { return metrics.strip() + 14 * metrics.row(); }

  bool is_open() const { return is_open_; }
  void open();

  // `meaning` is what the event would do otherwise. Returns a command once one is chosen, which closes the
  // list.
  std::optional<Command> handle(const Event& event, const std::optional<Input>& meaning);
  void draw(Canvas& canvas, Box box);

 private:
  std::vector<const Binding*> matches() const;
  std::optional<Command> close_with(std::optional<Command> command);

  bool is_open_ = false;
  bool in_terminal_ = false;
  std::string words_;
  std::size_t selected_ = 0;
  std::size_t visible_rows_ = 0;
  Scroller scroller_;
};

}  // namespace rsvp::ui
