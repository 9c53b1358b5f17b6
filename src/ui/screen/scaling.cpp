#include "ui/screen/scaling.h"

#include <array>
#include <cmath>

#include "ui/toolkit/steps.h"

namespace rsvp::ui {

namespace {

constexpr std::array kCellSteps{6, 7, Metrics::kNormalCell, 9, 10, 12, 14, 16, 20, 24, 28, 32};

struct Grid {
  int columns = 0;
  int rows = 0;

  bool fits(const Box& area, int cell) const {
    return area.width >= columns * cell && area.height >= rows * Metrics{cell}.row();
  }

  int shrunk_to_fit(const Box& area, int cell) const {
    while (!fits(area, cell) && cell > kCellSteps.front()) cell = step_from(kCellSteps, cell, false);
    return cell;
  }
};

constexpr Grid kFullGrid{Scaling::kFullColumns, 30};
constexpr Grid kSmallGrid{45, 13};

int nearest_cell(double cell) {
  return std::clamp(static_cast<int>(std::lround(cell)), kCellSteps.front(), kCellSteps.back());
}

}  // namespace

void Scaling::set_monitor_scale(double scale) {
  const int cell = nearest_cell(scale * Metrics::kNormalCell);
  for (int* chosen : {&full_cell_, &small_cell_})
    *chosen = nearest_cell(static_cast<double>(*chosen) * cell / monitor_cell_);
  monitor_cell_ = cell;
}

std::optional<Metrics> Scaling::full_metrics(const Box& area) const {
  const int least = std::max(kCellSteps.front(), monitor_cell_ * 7 / 8);
  if (!kFullGrid.fits(area, least)) return std::nullopt;
  return Metrics{std::max(std::min(least, full_cell_), kFullGrid.shrunk_to_fit(area, full_cell_))};
}

Metrics Scaling::metrics(const Box& area) const {
  return full_metrics(area).value_or(Metrics{kSmallGrid.shrunk_to_fit(area, small_cell_)});
}

void Scaling::step(const Box& area, bool up) {
  const bool is_full = full_metrics(area).has_value();
  const int next = step_from(kCellSteps, metrics(area).cell, up);
  if ((is_full ? kFullGrid : kSmallGrid).fits(area, next)) (is_full ? full_cell_ : small_cell_) = next;
}

}  // namespace rsvp::ui
