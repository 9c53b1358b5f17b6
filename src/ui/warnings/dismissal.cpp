#include "ui/warnings/dismissal.h"

#include <algorithm>
#include <iterator>

#include "analysis/wording/warnings.h"
#include "ui/presenter/control.h"

namespace rsvp::ui {

std::vector<Warning> undismissed(std::vector<Warning> warnings, const ViewState& state) {
  std::erase_if(warnings, [&](const Warning& warning) {
    return std::ranges::any_of(state.dismissed,
                               [&](const Warning& hidden) { return is_same_warning(hidden, warning); });
  });
  return warnings;
}

Reply control_warnings(const Input& input, ViewState& state) {
  if (const auto* dismissed = std::get_if<Dismissed>(&input)) {
    if (dismissed->warnings.empty()) return notice("no warning is on the screen");
    std::ranges::move(undismissed(dismissed->warnings, state), std::back_inserter(state.dismissed));
    return Outcome{Renew::Profile};
  }
  if (!input.is(Command::RestoreWarnings)) return std::nullopt;
  if (state.dismissed.empty()) return notice("no warning is hidden");
  state.dismissed.clear();
  return Outcome{Renew::Profile};
}

}  // namespace rsvp::ui
