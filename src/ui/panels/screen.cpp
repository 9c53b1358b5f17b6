#include "ui/panels/screen.h"

#include <array>
#include <cmath>

#include "ui/panels/detail.h"
#include "ui/panels/footer.h"
#include "ui/panels/header.h"
#include "ui/panels/help.h"
#include "ui/panels/resources.h"
#include "ui/panels/thread_slots.h"
#include "ui/steps.h"

namespace rsvp::ui {
namespace {

constexpr std::array kCellSteps{6, 7, Metrics::kNormalCell, 9, 10, 12, 14, 16, 20, 24, 28, 32};
constexpr int kLeastColumns = 100;
constexpr int kLeastRows = 30;
constexpr int kLeastProfileRows = 12;

}  // namespace

Screen::Screen(double monitor_scale)
    : chosen_cell_(std::clamp(static_cast<int>(std::lround(monitor_scale * Metrics::kNormalCell)),
                              kCellSteps.front(), kCellSteps.back())) {}

void Screen::resize(int width, int height) {
  area_ = {0, 0, width, height};
}

bool Screen::fits(const Metrics& metrics) const {
  return area_.width >= kLeastColumns * metrics.cell && area_.height >= kLeastRows * metrics.row();
}

Metrics Screen::metrics() const {
  Metrics metrics{chosen_cell_};
  while (!fits(metrics) && metrics.cell > kCellSteps.front()) {
    metrics.cell = step_from(kCellSteps, metrics.cell, false);
  }
  return metrics;
}

bool Screen::perform(Command command) {
  if (command == Command::Enlarge || command == Command::Shrink) {
    const Metrics next{step_from(kCellSteps, metrics().cell, command == Command::Enlarge)};
    if (fits(next)) chosen_cell_ = next.cell;
  } else if (command == Command::Help || (command == Command::Back && help_open_)) {
    help_open_ = !help_open_;
  } else if (command == Command::Back || command == Command::Quit) {
    wants_to_quit_ = true;
  } else {
    return false;
  }
  return true;
}

Canvas Screen::draw(const View& view, double frames_per_second) {
  Canvas canvas(metrics());
  Box rest = area_;
  draw_header(canvas, rest.take_top(header_height(canvas, rest.width, view)), view, frames_per_second);
  draw_footer(canvas, rest.take_bottom(footer_height(canvas, rest.width, view)), view);

  const int graph_rows = std::clamp(canvas.rows(area_) / 7, 4, 8);
  const int graphs = resources_height(canvas, rest.width, view, graph_rows);
  const int reserved = std::max(kLeastProfileRows * canvas.row(), area_.height * 2 / 5);
  const int threads = threads_height(canvas, rest.width, view, rest.height - graphs - reserved);

  // The help takes the profile's place, and that of the panels above if it has to.
  const int help = help_open_ ? help_height(canvas, rest.width) : 0;
  if (rest.height >= graphs + help) draw_resources(canvas, rest.take_top(graphs), view);
  if (rest.height >= threads + help) draw_threads(canvas, rest.take_top(threads), view);
  if (help_open_) {
    draw_help(canvas, rest);
  } else {
    draw_profile(canvas, rest, view);
  }
  return canvas;
}

void Screen::draw_profile(Canvas& canvas, Box box, const View& view) {
  const Box right = box.take_right(box.width / 2);
  const FunctionList::Drawn list = list_.draw(canvas, box, view);
  canvas.fill(box.take_right(canvas.hairline()), theme::kRule);
  room_ = {.list_rows = list.rows, .detail_rows = draw_detail(canvas, right, view, list.selection)};
}

}  // namespace rsvp::ui
