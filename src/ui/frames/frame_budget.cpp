#include "ui/frames/frame_budget.h"

#include <array>
#include <cmath>

#include "ui/toolkit/steps.h"

namespace rsvp::ui {

unsigned budget_after(Command command, const View& view) {
  constexpr auto kRates = std::to_array<unsigned>(
      {10, 15, 20, 24, 30, 40, 50, 60, 72, 75, 90, 100, 120, 144, 165, 240, 360, 500});
  constexpr double kSameRate = 0.02;
  if (command == Command::DropBudget) return 0;
  const bool up = command == Command::TightenBudget;
  if (const unsigned asked = view.state.episodes.budget_fps.value_or(0); asked > 0)
    return step_from(kRates, asked, up);
  // A measured pace lies a little beside the rate that it stands for.
  const Duration expected = view.frames->run.expected;
  const double rate = expected > Duration{} ? 1 / to_seconds(expected) : 60;
  const auto from = static_cast<unsigned>(std::lround(rate * (up ? 1 + kSameRate : 1 - kSameRate)));
  return std::clamp(step_from(kRates, from, up), kRates.front(), kRates.back());
}

}  // namespace rsvp::ui
