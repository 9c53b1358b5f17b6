#include "ui/flame_control.h"

namespace rsvp::ui {

Reply control_flame(const Input& input, const View& /*view*/, ViewState& state) {
  if (!input.is(Command::ToggleFlame)) return std::nullopt;
  state.flame.is_open = !state.flame.is_open;
  return Outcome{Renew::Detail};
}

}  // namespace rsvp::ui
