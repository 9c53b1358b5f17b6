#pragma once

#include <optional>

#include "app/runs/attachment.h"
#include "platform/terminal/side_terminal.h"
#include "platform/terminal/terminal.h"
#include "ui/terminal/painter.h"
#include "ui/window.h"

namespace rsvp {

// The live view in the terminal. It takes the terminal only while it runs.
class TerminalView final : public Frontend {
 public:
  // Throws Error, with the cause, if there is no terminal that can show it.
  TerminalView();

  bool is_in_background() const { return terminal_.is_in_background(); }

  // A launched program, which has not run yet, is launched anew with a terminal of its own. Throws Error.
  void move_program_aside(std::optional<ChosenTarget>& target, const Options& options);

  // Where --duration ends it, it leaves a text report behind.
  void run(const ViewServices& services, const Query& query) override;
  bool run(ui::Dialog& dialog, const std::function<bool()>& interrupted) override;

 private:
  // False if it was --duration that ended it.
  bool show(const ViewServices& services, const Query& query);
  // Shows the launched program's output and sends it the keys, beginning with these, until Ctrl+O.
  void lend_to_program(std::string keys, const ViewServices& services);

  std::optional<SideTerminal> side_;
  bool has_lent_ = false;
  Terminal terminal_;
  ui::TerminalStyle style_;
};

}  // namespace rsvp
