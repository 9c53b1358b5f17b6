#pragma once

#include <memory>
#include <optional>
#include <unordered_set>

#include "ui/flame/flame_layout.h"
#include "ui/presenter/view.h"

namespace rsvp::ui {

// What a click in the flame graph is for. The id of a frame's spot is its link.
enum class FlameSpot : std::uint8_t { Frame, Background, ScrollBar };

struct FlameView {
  FlameLayout layout;
  FlamePath selected;  // longer than layout.selected_row while it has no samples
  std::size_t first_row = 0;
  std::size_t rows = 0;          // that there is space for
  std::optional<Tally> matched;  // during a search
  std::unordered_set<FunctionId> with_merged_time;
  std::vector<Warning> warnings;

  std::size_t last_first_row() const { return layout.depth - std::min(layout.depth, rows); }
};

// Null while it is closed.
std::shared_ptr<const FlameView> make_flame_view(const View& view);

}  // namespace rsvp::ui
