#include <algorithm>
#include <array>
#include <cmath>

#include "ui/flame/flame_view.h"
#include "ui/presenter/control.h"

namespace rsvp::ui {
namespace {

constexpr std::ptrdiff_t kFlameRowsPerNotch = 3;

// After these, a path may lead elsewhere or nowhere.
constexpr std::array kReshapingCommands{Command::UndoMerge, Command::MergeLibraries, Command::OnlyOwnCode,
                                        Command::ClearMerges, Command::CollapseRecursion};

bool begins_with(const FlamePath& path, const FlamePath& beginning) {
  return std::ranges::mismatch(beginning, path).in1 == beginning.end();
}

Outcome select_frame(FlamePath path, const View& view, ViewState& state) {
  FlameState& flame = state.flame;
  state.selected = path.empty() ? FunctionId{} : path.back();
  if (!begins_with(flame.trail, path))
    flame.trail = begins_with(view.flame->selected, path) ? view.flame->selected : path;
  flame.selected = std::move(path);
  flame.first_row = view.flame->first_row;
  flame.is_scrolled = false;
  // A function with no samples of its own needs a row made for it.
  return {std::ranges::count(view.profile->rows, state.selected, &ListRow::function) > 0 ? Renew::Detail
                                                                                         : Renew::Profile};
}

Outcome zoom_to(const FlamePath& path, const View& view, ViewState& state) {
  FlameState& flame = state.flame;
  flame.earlier_zooms.push_back(flame.zoom.size());
  std::erase_if(flame.earlier_zooms, [&](std::size_t length) { return length >= path.size(); });
  flame.zoom = path;
  Outcome outcome = select_frame(path, view, state);
  // Scroll it to the top, to show as many callees as possible.
  flame.first_row = path.size();
  return outcome;
}

Outcome zoom_out(FlameState& flame) {
  if (flame.zoom.empty()) return {};
  flame.zoom.resize(
      flame.earlier_zooms.empty() ? 0 : std::min(flame.zoom.size() - 1, flame.earlier_zooms.back()));
  if (!flame.earlier_zooms.empty()) flame.earlier_zooms.pop_back();
  flame.first_row = std::min(flame.first_row, flame.zoom.size());
  return {Renew::Detail};
}

Outcome move_through_rows(std::ptrdiff_t rows, const View& view, ViewState& state) {
  const FlameLayout& layout = view.flame->layout;
  const FlameState& flame = state.flame;
  FlamePath path = layout.path_of(layout.selected);
  // From a frame without samples, the first step up is to the one that is marked in its place.
  if (rows < 0 && path.size() < view.flame->selected.size()) ++rows;
  const auto row =
      static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(std::ssize(path) + rows, 0, 1'000'000));
  if (row > path.size() && begins_with(flame.trail, path)) path = flame.trail;
  path.resize(std::min(row, path.size()));
  if (rows <= 0) return select_frame(std::move(path), view, state);
  const FlameLayout lower =
      lay_out_flames(*view.profile->snapshot, view.profile->profile.tree,
                     {.bottom_up = flame.bottom_up, .zoom = flame.zoom, .selected = path, .descend_to = row});
  return select_frame(lower.path_of(lower.selected), view, state);
}

// After the last sibling, it continues with the next parent's children.
Outcome move_along_row(bool right, const View& view, ViewState& state) {
  const FlameLayout& layout = view.flame->layout;
  std::vector<FlameFrame> row = layout.rows[layout.selected_row];
  std::erase_if(row, [](const FlameFrame& frame) { return frame.narrow > 0; });
  if (!right) std::ranges::reverse(row);
  auto frame = std::ranges::find(row, layout.selected.link, &FlameFrame::link);
  if (frame + 1 != row.end()) ++frame;
  return select_frame(layout.path_of(*frame), view, state);
}

Outcome point_at_flames(const Pointed& pointed, const View& view, ViewState& state) {
  const FlameView& flame = *view.flame;
  const auto scroll_to = [&](std::ptrdiff_t row) {
    state.flame.first_row =
        std::min(static_cast<std::size_t>(std::max<std::ptrdiff_t>(0, row)), flame.last_first_row());
    state.flame.is_scrolled = true;
    return Outcome{Renew::Detail};
  };
  state.focus = Focus::List;
  const auto spot = static_cast<FlameSpot>(pointed.spot.kind);
  if (pointed.gesture == Gesture::Wheel)
    return scroll_to(static_cast<std::ptrdiff_t>(flame.first_row) + kFlameRowsPerNotch * pointed.notches);
  if (pointed.gesture == Gesture::RightClick) return zoom_out(state.flame);
  if (spot == FlameSpot::ScrollBar)
    return scroll_to(std::lround(pointed.y * static_cast<double>(flame.layout.depth) -
                                 static_cast<double>(flame.rows) / 2));
  const auto link = static_cast<std::uint32_t>(pointed.spot.id);
  if (spot != FlameSpot::Frame || pointed.gesture != Gesture::Click || link >= flame.layout.links.size())
    return {};
  const FlamePath path = flame.layout.path_of({.link = link});
  return pointed.control ? select_frame(path, view, state) : zoom_to(path, view, state);
}

// The search's matches, widest first. Without a search, all functions by their own time.
std::vector<FunctionId> functions_to_visit(const ProfileView& profile, const ViewState& state) {
  const auto weight =
      state.flame.bottom_up || state.search.empty() ? &FunctionTally::self : &FunctionTally::total;
  std::vector<FunctionTally> found = profile.profile.functions;
  std::erase_if(found, [&](const FunctionTally& tally) {
    return tally.*weight == Tally{} || !matches_search(*profile.snapshot, tally.function, state.search);
  });
  std::ranges::stable_sort(found, std::greater(),
                           [&](const FunctionTally& tally) { return (tally.*weight).weight; });
  std::vector<FunctionId> functions(found.size());
  std::ranges::transform(found, functions.begin(), &FunctionTally::function);
  return functions;
}

Outcome visit_function(FunctionId function, const View& view, ViewState& state) {
  FlameState& flame = state.flame;
  FlamePath path = widest_path(view.profile->profile.tree, function, flame.bottom_up);
  while (!begins_with(path, flame.zoom) && !begins_with(flame.zoom, path)) zoom_out(flame);
  return select_frame(std::move(path), view, state);
}

Outcome visit_next_match(bool forward, const View& view, ViewState& state) {
  std::vector<FunctionId> functions = functions_to_visit(*view.profile, state);
  if (functions.empty()) return notice("no function in the flame graph matches");
  if (!forward) std::ranges::reverse(functions);
  const auto here = std::ranges::find(functions, state.selected);
  return visit_function(functions.end() - here > 1 ? here[1] : functions.front(), view, state);
}

// Selects the widest match. Within a zoom, the search only highlights.
Outcome search_flames(std::string words, const View& view, ViewState& state) {
  state.search = std::move(words);
  state.focus = Focus::List;
  if (!state.search.empty() && state.flame.zoom.empty()) {
    const std::vector<FunctionId> functions = functions_to_visit(*view.profile, state);
    if (!functions.empty()) visit_function(functions.front(), view, state);
  }
  return {Renew::Profile};
}

// The selected function's frame is chosen once, so that it does not move on to one that has grown wider.
void start_flames(bool bottom_up, const View& view, ViewState& state) {
  state.flame = {.is_open = state.flame.is_open, .bottom_up = bottom_up};
  if (state.selected)
    state.flame.selected = widest_path(view.profile->profile.tree, state.selected, bottom_up);
}

// Adjusts the flame graph for a command that another controller then handles.
void prepare_flames_for(Command command, const View& view, ViewState& state) {
  FlameState& flame = state.flame;
  if (command == Command::ToggleSource || command == Command::SourceLayout ||
      command == Command::ToggleInstructions) {
    flame.is_open = false;
    state.code.close();
  } else if (command == Command::Merge) {
    const FunctionId merged = view.detail->function;
    if (!heaviest_caller(view.profile->profile, merged)) return;
    std::erase(flame.zoom, merged);
    std::erase(flame.selected, merged);
  } else if (std::ranges::count(kReshapingCommands, command) > 0) {
    flame = {.is_open = true, .bottom_up = flame.bottom_up};
  }
}

}  // namespace

Reply control_flame(const Input& input, const View& view, ViewState& state) {
  FlameState& flame = state.flame;
  if (input.is(Command::ToggleFlame) ||
      (input.is(Command::Back) && state.flame_has_focus() && state.search.empty() && flame.zoom.empty())) {
    // It comes back as it was left, unless another function has been selected since.
    if (!flame.is_open && (flame.selected.empty() || flame.selected.back() != state.selected))
      start_flames(flame.bottom_up, view, state);
    flame.is_open = !flame.is_open;
    state.focus = Focus::List;
    return Outcome{Renew::Detail};
  }
  if (!flame.is_open || !view.flame) return std::nullopt;
  if (const Pointed* pointed = input.at(Part::Flame)) return point_at_flames(*pointed, view, state);
  if (input.is(Command::ToggleDirection)) {
    start_flames(!flame.bottom_up, view, state);
    return Outcome{Renew::Detail};
  }
  if (const Typed* typed = input.typed()) return search_flames(typed->text, view, state);
  if (input.is(Command::NextMatch) || input.is(Command::PreviousMatch))
    return visit_next_match(input.is(Command::NextMatch), view, state);
  if (input.is(Command::Merge) && view.flame->selected.empty()) return notice("no function is selected");
  if (state.flame_has_focus()) {
    if (input.is(Command::Enter))
      return zoom_to(view.flame->layout.path_of(view.flame->layout.selected), view, state);
    if (input.is(Command::Back) && !state.search.empty()) return search_flames("", view, state);
    if (input.is(Command::Back) || input.is(Command::Return)) return zoom_out(flame);
    if (input.is(Command::Left) || input.is(Command::Right))
      return move_along_row(input.is(Command::Right), view, state);
    if (const auto rows = rows_moved(input, view.flame->rows)) return move_through_rows(*rows, view, state);
  }
  if (input.command() != nullptr) prepare_flames_for(*input.command(), view, state);
  return std::nullopt;
}

}  // namespace rsvp::ui
