#include "ui/episodes/path_panel.h"

#include <numeric>

#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "ui/episodes/lanes.h"
#include "ui/episodes/navigation.h"

namespace rsvp::ui {
namespace {

// How the path came to this thread from the step listed before, through any that are folded.
Phrase link_phrase(std::span<const PathStep> since) {
  if (std::ranges::any_of(since, &PathStep::link_is_inferred)) return {"~ ", theme::kWarning};
  const auto stays = [](const PathStep& step) { return step.link == PathStep::Link::SameThread; };
  return label(std::ranges::all_of(since, stays) ? "  " : "→ ");
}

const char* link_note(const PathStep& step) {
  if (step.link_is_inferred) return "inferred";
  if (step.link == PathStep::Link::Awaited) return "awaited";
  if (step.link == PathStep::Link::Created) return "created";
  return step.link == PathStep::Link::HandedOff ? "handed off" : "";
}

int step_bar_columns(const Canvas& canvas, const Box& row) {
  return canvas.columns(row) >= 80 ? 6 : 3;
}

void draw_step_row(Canvas& canvas, Box row, const PathView& path, std::span<const PathStep> since,
                   bool picked) {
  const PathStep& step = since.back();
  const int name_columns = name_columns_in(canvas, row, path);
  const double share = to_seconds(step.length()) / to_seconds(std::max(path.episode->length(), Duration{1}));
  const bool matters = picked || band_of(share) == Band::Hot;
  const Phrase time =
      Phrase(padded(time_text(step.length()), kTimeColumns) + " ", matters ? theme::kBright : theme::kLabel) +
      meter(share, step_bar_columns(canvas, row), activity_colour(step.state)) + label(" ");
  canvas.write(row.take_left(time.columns() * canvas.cell), time);
  const Colour colour = matters ? theme::kBright : theme::kLabel;
  canvas.write(row.take_left((name_columns + 2) * canvas.cell),
               link_phrase(since) + Phrase(path.thread_names.at(step.thread), colour));
  row.take_left(canvas.cell);
  canvas.spread(row, {with_short_names(step_text(*path.snapshot, step), canvas.columns(row)), colour, picked},
                optional_part(1, faint(link_note(step))));
}

// A click picks the longest of them, and so unfolds them all.
void draw_folded_steps(Canvas& canvas, Box& box, const PathView& path) {
  const std::vector<PathStep>& steps = path.episode->path;
  Duration sum{};
  std::optional<std::size_t> longest;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!path.is_brief(i)) continue;
    sum += steps[i].length();
    if (!longest || steps[i].length() > steps[*longest].length()) longest = i;
  }
  Box row = take_row(canvas, box, false, step_spot(longest.value_or(0)));
  canvas.write(row.take_left((kTimeColumns + 2 + step_bar_columns(canvas, row)) * canvas.cell),
               faint(padded(time_text(sum), kTimeColumns)));
  draw_fold_mark(canvas, row.take_left(canvas.cell), false, theme::kFaint);
  canvas.write(row, faint(" in " + counted(steps.size() - path.notable_steps.size(), "brief step")));
}

// The stack is one paragraph, which takes at most half of the space.
void draw_open_stack(Canvas& canvas, Box& box, const PathView& path) {
  std::string text;
  for (const FunctionId function : path.open_stack)
    text += (text.empty() ? "Now in " : " < ") + shorten_name((*path.snapshot)[function].name, 48);
  const std::vector<std::string> lines =
      wrap(text, canvas.columns(box) - 2, std::max(1, canvas.rows(box) / 2));
  for (const std::string& line : lines) canvas.write(take_row(canvas, box), plain(line));
  draw_rule(canvas, box);
}

}  // namespace

void PathPanel::draw(Canvas& canvas, Box box, const View& view) {
  const PathView& path = *view.page->path;
  const std::vector<PathStep>& steps = path.episode->path;
  const Scope& scope = view.state.query.scope;
  const std::optional<std::size_t> picked =
      scope.kind == Scope::Kind::Step ? std::optional(scope.step) : std::nullopt;

  if (!path.open_stack.empty()) draw_open_stack(canvas, box, path);
  std::vector<std::size_t> listed = path.notable_steps;
  if (picked && path.is_brief(*picked)) {
    listed.resize(steps.size());
    std::iota(listed.begin(), listed.end(), 0);
  }
  const std::size_t rows = std::min(listed.size() + 1, steps.size());

  const int step_rows = std::min(static_cast<int>(rows), canvas.rows(box) * 2 / 5);
  draw_lanes(canvas, box, box.height - step_rows * canvas.row() - canvas.cell, path, picked);
  draw_rule(canvas, box);
  const auto followed = std::ranges::lower_bound(listed, picked.value_or(path.main_step)) - listed.begin();
  const Scroller::Range range = scroller_.follow(canvas, box, followed, rows);
  for (std::size_t row = range.first; row < std::min(range.end, listed.size()); ++row) {
    const std::size_t i = listed[row];
    const std::size_t first = row == 0 ? i : listed[row - 1] + 1;
    draw_step_row(canvas, take_row(canvas, box, i == picked, step_spot(i)), path,
                  std::span(steps).subspan(first, i + 1 - first), i == picked);
  }
  if (range.end > listed.size()) draw_folded_steps(canvas, box, path);
}

}  // namespace rsvp::ui
