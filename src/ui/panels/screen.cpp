#include "ui/panels/screen.h"

#include <array>
#include <cmath>

#include "ui/panels/detail.h"
#include "ui/panels/footer.h"
#include "ui/panels/frame_strip.h"
#include "ui/panels/header.h"
#include "ui/panels/help.h"
#include "ui/panels/resources.h"
#include "ui/panels/scope_bar.h"
#include "ui/panels/thread_slots.h"
#include "ui/panels/timeline_bar.h"
#include "ui/panels/tree_rows.h"
#include "ui/steps.h"

namespace rsvp::ui {
namespace {

constexpr std::array kCellSteps{6, 7, Metrics::kNormalCell, 9, 10, 12, 14, 16, 20, 24, 28, 32};
constexpr int kLeastColumns = 100;
constexpr int kLeastRows = 30;
constexpr int kLeastProfileRows = 12;
constexpr int kMostPageRows = 24;

int resource_graph_rows(int screen_rows) {
  return std::clamp(screen_rows / 8, 4, 8);
}

// In a low window, an open page needs the graph's room.
int frame_graph_rows(int screen_rows, const View& view) {
  const bool is_low = screen_rows < 40;
  if (view.state.page == Page::Overview) return is_low ? 3 : std::min(screen_rows / 8, 7);
  return is_low ? 0 : std::min(screen_rows / 12, 6);
}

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
  } else if (command == Command::Quit) {
    wants_to_quit_ = true;
  } else {
    return false;
  }
  return true;
}

Reaction Screen::handle(const Event& event) {
  Reaction reaction;
  if (const auto* mouse = std::get_if<MouseEvent>(&event)) reaction = mouse_.handle(*mouse);
  if (const auto* key = std::get_if<KeyEvent>(&event)) reaction.input = command_for(key->key, key->is_repeat);
  const Command* command = reaction.input ? reaction.input->command() : nullptr;
  return command != nullptr && perform(*command) ? Reaction{.needs_redraw = true} : reaction;
}

Canvas Screen::draw(const View& view, double frames_per_second) {
  Canvas canvas(metrics(), {mouse_.pointer(), view.commands_done});
  draw_panels(canvas, view, frames_per_second);
  mouse_.show(canvas);
  return canvas;
}

void Screen::draw_panels(Canvas& canvas, const View& view, double frames_per_second) {
  Box rest = area_;
  draw_header(canvas, rest.take_top(header_height(canvas, rest.width, view)), view, frames_per_second);
  draw_footer(canvas, rest.take_bottom(footer_height(canvas, rest.width, view)), view);

  // The help takes the profile's place, and that of the panels above if it has to.
  const Box help = rest.take_bottom(help_open_ ? help_height(canvas, rest.width) : 0);
  const int frames = frames_height(canvas, rest.width, view, frame_graph_rows(canvas.rows(area_), view));
  if (rest.height >= frames) draw_frames(canvas, rest.take_top(frames), view);
  if (help_open_) {
    const int graphs = resources_height(canvas, rest.width, view, resource_graph_rows(canvas.rows(area_)));
    if (rest.height >= graphs) draw_resources(canvas, rest.take_top(graphs), view);
    draw_help(canvas, {rest.x, rest.y, rest.width, help.bottom() - rest.y});
    return;
  }

  const int range = timeline_bar_height(canvas, rest.width, view);
  const int scope = range + scope_bar_height(canvas, rest.width, view);
  if (view.state.page == Page::Overview) {
    draw_overview(canvas, rest, view, scope);
  } else {
    const Box page = rest.take_top(std::min((rest.height - scope) * 52 / 100, kMostPageRows * canvas.row()));
    room_.page_rows = canvas.rows(page);
    page_.draw(canvas, page, view);
  }
  draw_timeline_bar(canvas, rest.take_top(range), view);
  draw_scope_bar(canvas, rest.take_top(scope - range), view);
  draw_profile(canvas, rest, view);
}

// Cuts its room off the top of `box`. The threads give way first, and then the graphs.
void Screen::draw_overview(Canvas& canvas, Box& box, const View& view, int scope_height) const {
  const int graphs = resources_height(canvas, box.width, view, resource_graph_rows(canvas.rows(area_)));
  const int least = kLeastProfileRows * canvas.row();
  const int wanted = std::max(least, area_.height * 2 / 5);
  const int threads = threads_height(canvas, box.width, view, box.height - graphs - scope_height - wanted);
  const auto fits_above_profile = [&](int height) {
    return box.height - height - scope_height >= least * 2 / 3;
  };
  if (fits_above_profile(graphs)) draw_resources(canvas, box.take_top(graphs), view);
  if (fits_above_profile(threads)) draw_threads(canvas, box.take_top(threads), view);
}

void Screen::draw_profile(Canvas& canvas, Box box, const View& view) {
  room_.profile_rows = canvas.rows(box);
  room_.profile_columns = canvas.columns(box);
  if (view.state.flame.is_open) return flame_.draw(canvas, box, view);
  const Box right = box.take_right(box.width / 2);
  const FunctionList::Drawn list = list_.draw(canvas, box, view);
  canvas.fill(box.take_right(canvas.hairline()), theme::kRule);
  room_.list_rows = list.rows;
  const DetailPlace place{right, list.selection};
  room_.detail_rows = view.code ? code_.draw(canvas, place, view) : draw_tree_rows(canvas, place, view);
}

}  // namespace rsvp::ui
