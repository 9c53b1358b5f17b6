#include "ui/flame/flame_panel.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "analysis/wording/wording.h"
#include "ui/flame/flame_view.h"
#include "ui/functions/function_phrases.h"
#include "ui/functions/signature.h"
#include "ui/toolkit/state_shapes.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastFlameNameColumns = 3;
constexpr int kLeastMarkedNameColumns = 7;

Spot flame_spot(FlameSpot kind, std::uint32_t link = 0) {
  return {Part::Flame, static_cast<int>(kind), link};
}

std::optional<Change> flame_change(const ProfileView& view, const FlameFrame& frame) {
  if (!view.comparison) return std::nullopt;
  return view.comparison->change_in(frame.function, frame.before, frame.total);
}

Colour owner_colour(const Snapshot& snapshot, FunctionId function) {
  if (is_kernel_function(snapshot, function)) return theme::kFlameKernel;
  if (!snapshot.is_program(snapshot[function].module)) return theme::kFlameLibrary;
  return snapshot.class_of(function).role == FunctionRole::Runtime ? theme::kFlameStandard
                                                                   : theme::kFlameProgram;
}

// The hue shows whose code it is. A shade hashed from the name sets neighbours apart.
Colour flame_fill(const ProfileView& view, const FlameFrame& frame) {
  if (frame.narrow > 0) return frame.is_match ? theme::kFlameMatch.faded(130) : theme::kFlameOther.faded(170);
  if (frame.is_match) return theme::kFlameMatch;
  if (const std::optional<Change> change = flame_change(view, frame)) {
    if (change->is_noise) return theme::kFlameOther;
    const double strength = std::abs(change->difference()) / std::max(change->before, change->now);
    return (change->difference() > 0 ? theme::kFlameGrown : theme::kFlameShrunk)
        .faded(static_cast<std::uint8_t>(130 + 125 * std::min(1.0, 1.5 * strength)));
  }
  if (!frame.function) return theme::kFlameOther;
  const Snapshot& snapshot = *view.snapshot;
  const Function& function = snapshot[frame.function];
  if (!function.module || function.unnamed) return theme::kFlameOther;
  const auto shade = static_cast<std::uint8_t>(255 - std::hash<std::string>{}(function.name) % 5 * 10);
  return owner_colour(snapshot, frame.function).faded(shade);
}

void draw_flame(Canvas& canvas, const Box& place, const View& view, const FlameFrame& frame,
                bool is_above_zoom) {
  const ProfileView& profile = *view.profile;
  const int pen = canvas.hairline();
  const bool is_dim = !frame.is_match && (is_above_zoom || view.flame->matched);
  const Colour fill = flame_fill(profile, frame);
  canvas.block(
      {place.x, place.y, place.width > 2 * pen ? place.width - pen : place.width, place.height - pen},
      is_dim ? fill.faded(static_cast<std::uint8_t>(fill.alpha * 2 / 5)) : fill,
      frame.is_match && frame.narrow == 0 ? Role::Marked : Role::Strip);

  Box inside = place.inset(canvas.gap());
  if (canvas.in_terminal) canvas.write(inside.take_left(canvas.cell), {"▏", theme::kBackground});
  const int columns = canvas.columns(inside);
  if (columns < kLeastFlameNameColumns) return;
  if (frame.narrow > 0) {
    if (const Phrase text = label(count_text(frame.narrow) + " narrow"); text.columns() <= columns)
      canvas.write(inside, text);
    return;
  }
  const Function* function = frame.function ? &(*profile.snapshot)[frame.function] : nullptr;
  Colour fg = is_dim ? theme::kLabel : theme::kBright;
  if (function != nullptr) fg = name_colour(*function, fg);
  if (frame.is_match) fg = theme::kBackground;

  // The sign repeats the hue, for the colour-blind.
  const std::optional<Change> change = flame_change(profile, frame);
  const bool has_changed = change && !change->is_noise;
  std::string sign;
  if (has_changed) sign = change->difference() > 0 ? "+" : "-";
  if (has_changed && columns >= kLeastMarkedNameColumns) sign += ' ';
  const bool has_mark =
      columns >= kLeastMarkedNameColumns && view.flame->with_merged_time.contains(frame.function);
  const std::string mark = has_mark ? " ⊕" : "";
  const std::string name =
      function != nullptr ? shorten_name(function->name, columns - columns_of(sign + mark)) + mark : "all";
  const std::string amount =
      has_changed ? difference_text(*change) : percent_text(frame.total.share_of(profile.profile.total));
  if (columns_of(name) + columns_of(amount) + 2 > columns) return canvas.write(inside, {sign + name, fg});
  canvas.spread(inside, {name, fg}, {amount, fg.faded(has_changed ? 255 : 150)});
}

// Returns the frame under the pointer, if any.
const FlameFrame* draw_flame_rows(Canvas& canvas, Box box, const View& view, bool can_hover) {
  const FlameView& flame = *view.flame;
  const FlameLayout& layout = flame.layout;
  const FlameFrame* pointed_at = nullptr;
  std::optional<Box> selected;
  const auto x_of = [&](double share) {
    return box.x + static_cast<int>(std::lround(std::min(share, 1.0) * box.width));
  };
  const std::size_t end = std::min(flame.first_row + flame.rows, layout.rows.size());
  for (std::size_t row = flame.first_row; row < end && canvas.rows(box) > 0; ++row) {
    const Box line = box.take_top(canvas.row());
    for (const FlameFrame& frame : layout.rows[row]) {
      const Box place{x_of(frame.left), line.y, x_of(frame.left + frame.width) - x_of(frame.left),
                      line.height};
      if (frame.narrow == 0 && frame.link == layout.selected.link) selected = place;
      if (place.width == 0) {
        // Frames on the selected path stay visible, however narrow they are.
        if (frame.narrow == 0)
          canvas.fill({place.x, place.y, canvas.hairline(), place.height}, theme::kFaint, Role::VerticalLine);
        continue;
      }
      draw_flame(canvas, place, view, frame, row < view.state.flame.zoom.size());
      canvas.clickable(place, flame_spot(FlameSpot::Frame, frame.link));
      if (!can_hover || !canvas.is_under_pointer(place)) continue;
      pointed_at = &frame;
      canvas.fill(place, theme::kBright.faded(28));
    }
  }
  if (selected && canvas.in_terminal) {
    selected->width = std::max(selected->width, canvas.cell);
    canvas.fill(*selected, theme::kBright, Role::Selected);
  } else if (selected) {
    const bool is_exact = layout.selected_row == flame.selected.size() && view.state.flame_has_focus();
    const Colour mark = layout.selected.is_match ? theme::kAccent : theme::kBright;
    const int pen = canvas.hairline();
    draw_outline(canvas,
                 {selected->x - pen, selected->y - pen, std::max(selected->width + pen, 4 * pen),
                  selected->height + pen},
                 2 * pen, is_exact ? mark : theme::kFaint);
  }
  return pointed_at;
}

void draw_flame_scroll_bar(Canvas& canvas, const Box& track, const FlameView& flame) {
  if (flame.last_first_row() == 0 || track.height < canvas.row()) return;
  canvas.draggable(track, flame_spot(FlameSpot::ScrollBar));
  const auto height = static_cast<std::size_t>(track.height);
  const std::size_t length =
      std::max(height * flame.rows / flame.layout.depth, static_cast<std::size_t>(canvas.row()));
  Box bar = Box(track).take_right(3 * canvas.hairline());
  bar.take_top(static_cast<int>((height - length) * std::min(flame.first_row, flame.last_first_row()) /
                                flame.last_first_row()));
  canvas.fill(bar.take_top(static_cast<int>(length)), theme::kFaint.faded(140), Role::VerticalLine);
}

Phrase flame_figures(const View& view, const FlameFrame& frame, bool is_first_row) {
  const ProfileView& profile = *view.profile;
  const Tally& whole = profile.profile.total;
  const Tally& zoomed = view.flame->layout.zoomed.total;
  const bool bottom_up = view.state.flame.bottom_up;
  const auto amount = [&](const Tally& tally) {
    return amount_phrase(profile, tally) +
           Phrase(" (" + percent_text(tally.share_of(whole)) + ")", band_colour(tally.share_of(whole)));
  };
  Phrase phrase = label(!bottom_up || !frame.function ? "total "
                        : is_first_row                ? "own "
                                                      : "through here ") +
                  amount(frame.total);
  if (!view.state.flame.zoom.empty() && frame.total.weight < zoomed.weight)
    phrase += optional_part(
        2, label(" · ") + figure(percent_text(frame.total.share_of(zoomed))) + label(" of the zoom"));
  if (!bottom_up && frame.function) phrase += optional_part(1, label(" · own ") + amount(frame.ends));
  if (const std::optional<Change> change = flame_change(profile, frame); change && frame.function)
    phrase += label(" · ") + former_amount_phrase(*change, *profile.comparison);
  return phrase;
}

Phrase flame_legend(const ProfileView& view) {
  if (view.comparison) {
    return swatch(theme::kFlameGrown) + faint("+ more" + view.comparison->per_text() + "  ") +
           swatch(theme::kFlameShrunk) + faint("- less  ") + swatch(theme::kFlameOther) +
           faint("within noise");
  }
  return swatch(theme::kFlameProgram) + faint("the program  ") +
         optional_part(1, swatch(theme::kFlameStandard) + faint("its standard library code  ")) +
         swatch(theme::kFlameLibrary) + faint("libraries  ") +
         (view.query.with_kernel_frames ? swatch(theme::kFlameKernel) + faint("kernel  ") : Phrase()) +
         optional_part(2, swatch(theme::kFlameOther) + faint("unnamed or too narrow"));
}

void draw_flame_details(Canvas& canvas, Box box, const View& view, const FlameFrame* pointed_at) {
  const FlameView& flame = *view.flame;
  const Snapshot& snapshot = *view.profile->snapshot;
  canvas.fill(box, theme::kStrip, Role::Strip);
  box.take_top(canvas.hairline());
  const Box first = take_row(canvas, box);
  const Box second = take_row(canvas, box);
  const bool is_gone = pointed_at == nullptr && flame.layout.selected_row < flame.selected.size();
  const FlameFrame frame = is_gone                 ? FlameFrame{.function = flame.selected.back()}
                           : pointed_at != nullptr ? *pointed_at
                                                   : flame.layout.selected;
  const Phrase figures = is_gone ? label("no samples here now")
                                 : flame_figures(view, frame, flame.layout.links[frame.link].parent == 0);
  if (!frame.function) {
    canvas.spread(
        first, heading(frame.narrow > 0 ? counted(frame.narrow, "function") + " too narrow to draw" : "all"),
        figures);
    return canvas.write(second, frame.narrow > 0 ? faint("Zoom in on the bar above to see more.")
                                                 : flame_legend(*view.profile));
  }
  const Function& function = snapshot[frame.function];
  const int space = std::max(canvas.columns(first) / 3, canvas.columns(first) - figures.columns() - 2);
  canvas.spread(first, function_title(snapshot, frame.function, space, 3), figures);
  canvas.write(second, function.full_name != function.name
                           ? label(fit_signature(function.full_name, canvas.columns(second)))
                           : flame_legend(*view.profile));
}

Phrase flame_title(const View& view) {
  const FlameView& flame = *view.flame;
  const Tally& whole = view.profile->profile.total;
  Phrase title = heading("FLAMES  ") + label(view.state.flame.bottom_up ? "bottom-up" : "top-down");
  if (view.state.query.mode != Mode::Cpu)
    title += label(" · ") + figure(std::string(view.state.query.measure().title));
  if (flame.last_first_row() > 0)
    title += optional_part(6, faint(fmt::format(" · depth {} of {}", count_text(flame.layout.selected_row),
                                                count_text(flame.layout.depth - 1))));
  if (flame.layout.is_cut) title += Phrase(" · too deep: zoom in", theme::kWarning);
  if (flame.matched) {
    title += label(" · ") + Phrase("matches", theme::kFlameMatch) + label(" cover ") +
             figure(percent_text(flame.matched->share_of(whole)));
  }
  return title;
}

Phrase flame_keys(const View& view) {
  const auto key = [](int rank, Command command, const std::string& words) {
    return optional_part(rank, hint_before(command, words) + label("  "));
  };
  Phrase keys = key(3, Command::Enter, "zoom");
  if (!view.state.flame.zoom.empty()) keys += key(1, Command::Return, "out");
  keys += view.flame->matched ? key(1, Command::NextMatch, "next") : key(5, Command::Search, "search");
  return keys + key(2, Command::ToggleDirection, "flip") + key(4, Command::ToggleSource, "source") +
         hint_before(Command::ToggleFlame, "list");
}

}  // namespace

void FlamePanel::draw(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  if (!view.flame) return;
  draw_strip(canvas, box, flame_title(view), flame_keys(view));
  Messages messages(canvas, box.width);
  for (const Warning& warning : view.flame->warnings) messages.add(warning);
  const Box details = box.take_bottom(2 * canvas.row() + 2 * canvas.hairline());
  messages.draw(canvas, box);
  canvas.scrollable(box, flame_spot(FlameSpot::Background));
  canvas.clickable(box, flame_spot(FlameSpot::Background));
  box.take_top(canvas.gap());
  draw_flame_scroll_bar(canvas, box.take_right(canvas.cell), *view.flame);
  box.take_left(canvas.cell);
  if (view.profile->profile.total == Tally{}) return canvas.write_line(box, faint("No samples in view."));
  const bool can_hover = hover_.allows_hover(canvas, box);
  draw_flame_details(canvas, details, view, draw_flame_rows(canvas, box, view, can_hover));
}

}  // namespace rsvp::ui
