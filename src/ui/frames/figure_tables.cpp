#include "ui/frames/figure_tables.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "analysis/wording/wording.h"
#include "ui/episodes/navigation.h"

namespace rsvp::ui {
namespace {

constexpr int kWidestFigureColumn = 28;

struct NamedFigure {
  std::string name;
  std::string value;
};
using FigureColumn = std::array<NamedFigure, 7>;

std::array<FigureColumn, 3> figure_columns(const FrameFigures& all) {
  const auto length = [&](Duration time) { return all.measured > 0 ? time_text(time) : kUnknownFigure; };
  const auto apart = [](std::optional<Duration> time) {
    return time ? duration_text(*time) : kUnknownFigure;
  };
  const auto rate = [](std::optional<double> fps) {
    return fps ? fmt::format("{:.1f}", *fps) : kUnknownFigure;
  };
  return {
      FigureColumn{{{"real fps", rate(all.fps)},
                    {"expected fps", rate(all.expected_fps)},
                    {"scaled to 60", rate(all.normalised_fps)},
                    {"1% low", rate(all.low_1_percent_fps)},
                    {"0.1% low", rate(all.low_01_percent_fps)},
                    {"idle frames", count_text(all.idle)},
                    {"lost frames", (all.gaps > 0 ? "≥" : "") + count_text(all.lost)}}},
      FigureColumn{{{"expected", length(all.expected)},
                    {"median", length(all.median)},
                    {"p95", length(all.p95)},
                    {"p99", length(all.p99)},
                    {"longest", length(all.longest)},
                    {"slow", count_text(all.slow)},
                    {"frozen", count_text(all.frozen)}}},
      FigureColumn{{{"late frames", count_text(all.hitches)},
                    {"  uncertain", count_text(all.doubtful)},
                    {"dropped", count_text(all.dropped)},
                    {"small drops", fmt::format("{:.0f}", all.small_drops)},
                    {"  one every", apart(all.between_small_drops)},
                    {"large drops", fmt::format("{:.{}f}", all.large_drops, all.large_drops < 100 ? 2 : 0)},
                    {"  one every", apart(all.between_large_drops)}}}};
}

// The heights are logarithmic, or the few long frames that matter would not show.
void draw_histogram(Canvas& canvas, Box box, const FrameFigures& figures, const FrameRules& rules) {
  const std::vector<FrameBin>& bins = figures.histogram;
  if (bins.empty() || canvas.rows(box) < 3) return;
  Box axis = box.take_bottom(canvas.row());
  const Box names = box.take_left(7 * canvas.cell);
  canvas.write(Box(names).take_top(canvas.row()), faint("frames"));
  canvas.write(Box(names).take_bottom(canvas.row()), faint("(log)"));
  canvas.write(axis.take_left(names.width), faint("ms"));
  const int width = std::min(10 * canvas.cell, box.width / static_cast<int>(bins.size()));
  const double most = std::log1p(static_cast<double>(std::ranges::max(bins, {}, &FrameBin::count).count));
  int free_from = 0;
  for (const FrameBin& bin : bins) {
    Box column = box.take_left(width);
    canvas.fill({column.x, column.bottom(), width, canvas.hairline()}, theme::kRule, Role::HorizontalLine);
    canvas.fill({column.x, column.bottom(), canvas.hairline(), canvas.gap()}, theme::kFaint);
    const Phrase edge = faint(milliseconds_text(bin.from));
    const Box place{column.x + canvas.gap(), axis.y, edge.columns() * canvas.cell, axis.height};
    if (place.x >= free_from && place.right() <= axis.right()) {
      canvas.write(place, edge);
      free_from = place.right() + canvas.cell;
    }
    if (bin.count == 0) continue;

    const double height = std::log1p(static_cast<double>(bin.count)) / most * (column.height - canvas.row());
    const long dropped =
        std::lround(to_seconds(bin.from) / to_seconds(std::max(figures.expected, Duration{1}))) - 1;
    canvas.block(
        column.take_bottom(std::max(2, static_cast<int>(height))).inset(canvas.hairline()),
        dropped > 0 ? drop_colour(static_cast<unsigned>(dropped), rules) : theme::kRunning.faded(150),
        Role::Column);
    const Phrase count = label(amount_text(static_cast<double>(bin.count)));
    const int padding = width - count.columns() * canvas.cell;
    if (padding > 0) canvas.write(column.take_bottom(canvas.row()).inset(padding / 2), count);
  }
}

}  // namespace

void draw_scene_list(Canvas& canvas, Box box, const View& view, Scroller& scroller) {
  const PageView& page = *view.page;
  Box titles = take_row(canvas, box);
  draw_cells(canvas, titles, {faint("frames"), faint("share"), faint("dropped")});
  canvas.write(titles, faint("scene"));
  const std::size_t picked = page.picked_scene(view.state);
  const Scroller::Range range = scroller.follow(canvas, box, picked, page.scenes.size());
  for (std::size_t i = range.first; i < range.end; ++i) {
    const SceneFigures& entry = page.scenes[i];
    Box row = take_row(canvas, box, i == picked, scene_spot(entry.id));
    Box cells = row.take_right(3 * kCellColumns * canvas.cell);
    const Scene scene = entry.id ? page.snapshot->frames.scenes[entry.id.value] : Scene{.name = "whole run"};
    row.take_left(std::min(static_cast<int>(entry.id ? entry.depth + 1 : 0) * canvas.cell, row.width / 2));
    canvas.write(row,
                 Phrase(scene.name, i == picked ? theme::kBright : theme::kText, i == picked) +
                     optional_part(1, {scene.is_open && !page.snapshot->exit ? " open" : "", theme::kHot}));
    draw_cells(
        canvas, cells,
        {figure(cell_count_text(entry.figures.count)), label(entry.id ? percent_text(entry.share) : ""),
         figure(cell_count_text(entry.figures.dropped))});
  }
}

void draw_frame_figures(Canvas& canvas, Box box, const View& view) {
  const PageView& page = *view.page;
  const FrameFigures& figures = page.scenes[page.picked_scene(view.state)].figures;
  const FrameRules& rules = page.snapshot->frames.rules;
  Box table = box.take_top(static_cast<int>(FigureColumn().size()) * canvas.row());
  const int width = std::min(kWidestFigureColumn * canvas.cell, table.width / 3);
  for (const FigureColumn& entries : figure_columns(figures)) {
    Box column = table.take_left(width);
    if (column.x > box.x)
      canvas.fill(Box(column).take_left(canvas.hairline()), theme::kRule, Role::VerticalLine);
    for (const NamedFigure& entry : entries) {
      Box row = take_row(canvas, column);
      const Box value = row.take_right(columns_of(entry.value) * canvas.cell);
      canvas.write(row, label(entry.name));
      canvas.write(value, figure(entry.value));
    }
  }
  if (figures.large_drops > 0) {
    canvas.write(take_row(canvas, box),
                 faint(fmt::format("A large drop is {} frames dropped at once, so {} make 1.5.",
                                   rules.large_drop, 1.5 * rules.large_drop)));
  }
  draw_rule(canvas, box);
  draw_histogram(canvas, box.inset(canvas.cell), figures, rules);
}

}  // namespace rsvp::ui
