#pragma once

#include "ui/toolkit/canvas.h"

namespace rsvp::ui {

// The text size. It shrinks a little to keep the full layout. In a window too small for that, it returns to
// the monitor's size, and the layout shows less.
class Scaling {
 public:
  static constexpr int kFullColumns = 100;

  // 1 is an ordinary monitor, 2 one of double density. A size that the user chose keeps its proportion.
  void set_monitor_scale(double scale);
  void step(const Box& area, bool up);
  Metrics metrics(const Box& area) const;

 private:
  std::optional<Metrics> full_metrics(const Box& area) const;

  int monitor_cell_ = Metrics::kNormalCell;
  int full_cell_ = Metrics::kNormalCell;  // as chosen for each kind of window
  int small_cell_ = Metrics::kNormalCell;
};

}  // namespace rsvp::ui
