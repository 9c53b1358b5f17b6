#include "ui/flame/flame_view.h"

#include <algorithm>

#include "ui/toolkit/parts.h"
#include "ui/toolkit/phrase.h"

namespace rsvp::ui {
namespace {

// The strip above, and the lines about the selected frame below.
constexpr int kRowsAroundFlames = 4;

FlamePath selected_flame_path(const View& view) {
  const ViewState& state = view.state;
  if (!state.selected) return {};
  if (!state.flame.selected.empty() && state.flame.selected.back() == state.selected)
    return state.flame.selected;
  return widest_path(view.profile->profile.tree, state.selected, state.flame.bottom_up);
}

std::size_t first_row_showing(std::size_t row, std::size_t first, std::size_t rows) {
  const std::size_t margin = std::min<std::size_t>(2, rows / 3);
  if (row + margin >= first + rows) first = row + margin + 1 - rows;
  return std::min(first, row - std::min<std::size_t>(row, margin > 0 ? 1 : 0));
}

bool concerns_flames(const Warning& warning) {
  return warning.topic == Topic::Stacks || warning.topic == Topic::Names;
}

}  // namespace

std::shared_ptr<const FlameView> make_flame_view(const View& view) {
  const FlameState& state = view.state.flame;
  if (!state.is_open) return nullptr;
  const ProfileView& profile = *view.profile;
  const CallTree& tree = profile.profile.tree;
  FlameView flame{.selected = selected_flame_path(view)};
  int rows = view.state.viewport.profile_rows - kRowsAroundFlames;
  const Metrics metrics;
  Messages messages(metrics, view.state.viewport.profile_columns * metrics.cell);
  for (const Warning& warning : profile.warnings) {
    if (concerns_flames(warning)) messages.add(flame.warnings.emplace_back(warning));
  }
  rows -= messages.height() / metrics.row();
  flame.rows = static_cast<std::size_t>(std::max(1, rows));

  for (const FunctionTally& row : profile.profile.functions) {
    if (row.merged_in != Tally{}) flame.with_merged_time.insert(row.function);
  }

  std::vector<bool> matches;
  if (!view.state.search.empty()) {
    matches.resize(profile.snapshot->functions.size());
    for (const FunctionTally& row : profile.profile.functions)
      matches[row.function.value] = matches_search(*profile.snapshot, row.function, view.state.search);
    flame.matched = matched_tally(tree, matches);
  }

  // Picking an episode may clear the selection. Do not scroll because of that.
  const bool stays = state.is_scrolled || (flame.selected.empty() && !state.selected.empty());
  FlameRequest request{
      .bottom_up = state.bottom_up,
      .zoom = state.zoom,
      .selected = flame.selected,
      .first_row =
          stays ? state.first_row : first_row_showing(flame.selected.size(), state.first_row, flame.rows),
      .rows = flame.rows,
      .baseline = profile.comparison ? &profile.comparison->baseline_tree : nullptr,
      .matches = &matches};
  flame.layout = lay_out_flames(*profile.snapshot, tree, request);
  if (request.first_row > flame.last_first_row()) {
    request.first_row = flame.last_first_row();
    flame.layout = lay_out_flames(*profile.snapshot, tree, request);
  }
  flame.first_row = request.first_row;
  return std::make_shared<const FlameView>(std::move(flame));
}

}  // namespace rsvp::ui
