#include "ui/timeline_control.h"

namespace rsvp::ui {

Reply control_timeline(const Input& input, const View& /*view*/, ViewState& state) {
  if (!input.is(Command::ToggleTraffic)) return std::nullopt;
  state.all_traffic = !state.all_traffic;
  return Outcome{};
}

}  // namespace rsvp::ui
