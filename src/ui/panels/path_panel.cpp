#include "ui/panels/path_panel.h"

#include "analysis/paths/path_wording.h"
#include "ui/controls/navigation.h"
#include "ui/panels/lanes.h"

namespace rsvp::ui {
namespace {

// How the path came to this thread.
Phrase link_phrase(const PathStep& step) {
  if (step.link_is_inferred) return {"~ ", theme::kWarning};
  return label(step.link == PathStep::Link::SameThread ? "  " : "→ ");
}

const char* link_note(const PathStep& step) {
  if (step.link_is_inferred) return "inferred";
  if (step.link == PathStep::Link::Awaited) return "awaited";
  if (step.link == PathStep::Link::Created) return "created";
  return step.link == PathStep::Link::HandedOff ? "handed off" : "";
}

void draw_step_row(Canvas& canvas, Box row, const PathView& path, const PathStep& step, bool picked) {
  const double share = to_seconds(step.length()) / to_seconds(std::max(path.episode->length(), Duration{1}));
  const bool matters = picked || band_of(share) == Band::Hot;
  const Phrase time =
      Phrase(padded(time_text(step.length()), kTimeColumns) + " ", matters ? theme::kBright : theme::kLabel) +
      meter(share, canvas.columns(row) >= 80 ? 6 : 3, activity_colour(step.state)) + label(" ");
  canvas.write(row.take_left(time.columns() * canvas.cell), time);
  const Colour colour = matters ? theme::kBright : theme::kLabel;
  canvas.write(row.take_left((path.name_columns + 2) * canvas.cell),
               link_phrase(step) + Phrase(thread_name(*path.snapshot, step.thread), colour));
  row.take_left(canvas.cell);
  canvas.spread(row, {step_text(*path.snapshot, step), colour, picked}, spare(1, faint(link_note(step))));
}

}  // namespace

void PathPanel::draw(Canvas& canvas, Box box, const View& view) {
  const PathView& path = *view.page->path;
  const std::vector<PathStep>& steps = path.episode->path;
  const Scope& scope = view.state.query.scope;
  const std::optional<std::size_t> picked =
      scope.kind == Scope::Kind::Step ? std::optional(scope.step) : std::nullopt;

  const int step_rows = std::min(static_cast<int>(steps.size()), canvas.rows(box) * 2 / 5);
  draw_lanes(canvas, box, box.height - step_rows * canvas.row() - canvas.cell, path, picked);
  draw_rule(canvas, box);
  const Scroller::Range range = scroller_.follow(canvas, box, picked.value_or(path.main_step), steps.size());
  for (std::size_t i = range.first; i < range.end; ++i) {
    draw_step_row(canvas, take_row(canvas, box, i == picked, step_spot(i)), path, steps[i], i == picked);
  }
}

}  // namespace rsvp::ui
