#pragma once

#include <algorithm>
#include <ranges>

namespace rsvp::ui {

// The next step above or below `value`, which need not be a step itself. Past either end, returns `value`.
template <class Steps, class Value>
Value step_from(const Steps& steps, Value value, bool up) {
  if (up) {
    const auto above = std::ranges::upper_bound(steps, value);
    return above == steps.end() ? value : *above;
  }
  const auto not_below = std::ranges::lower_bound(steps, value);
  return not_below == steps.begin() ? value : *std::prev(not_below);
}

}  // namespace rsvp::ui
