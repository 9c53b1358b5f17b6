#include "ui/tree_control.h"

namespace rsvp::ui {

Reply control_trees(const Input& input, const View& /*view*/, ViewState& state) {
  if (!input.is(Command::ToggleDirection)) return std::nullopt;
  state.outgoing = !state.outgoing;
  state.code.close();
  return Outcome{Renew::Detail};
}

}  // namespace rsvp::ui
