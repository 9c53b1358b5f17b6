#include "ui/screen/screen.h"

#include "ui/frames/frame_strip.h"
#include "ui/resources/resources.h"
#include "ui/screen/bars.h"
#include "ui/threads/thread_slots.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastProfileRows = 12;
constexpr int kMostPageRows = 24;

int resource_graph_rows(int screen_rows) {
  return std::clamp(screen_rows / 8, 4, 8);
}

// In a low window, an open page needs the graph's space.
int frame_graph_rows(int screen_rows, const View& view) {
  const bool is_low = screen_rows < 40;
  if (view.state.page == Page::Overview)
    return screen_rows < 30
               ? 3
               : std::min(screen_rows / 6, 10) + (view.resources->is_quiet() ? screen_rows / 12 : 0);
  return is_low || view.state.page == Page::Timeline ? 0 : std::min(screen_rows / 12, 6);
}

bool leaves_a_profile(const Metrics& metrics, const Box& box, int taken) {
  return box.height - taken >= kLeastProfileRows * metrics.row() * 2 / 3;
}

// A program without frames or requests has its CPU use in their place.
int cpu_graph_rows(int screen_rows, const View& view) {
  if (view.state.page != Page::Overview || view.snapshot->frames.source || view.resources->requests) return 0;
  return (screen_rows >= 40 ? std::min(screen_rows / 11, 6) : 0) +
         (view.resources->is_quiet() && screen_rows >= 30 ? 4 : 0);
}

}  // namespace

bool Screen::is_compact() const {
  return panels_.wants_one_column() || area_.width < Scaling::kFullColumns * metrics().cell;
}

bool Screen::perform(Command command) {
  if (command != Command::Enlarge && command != Command::Shrink) return panels_.perform(command);
  scaling_.step(area_, command == Command::Enlarge);
  return true;
}

Reaction Screen::handle(const Event& event) {
  Reaction reaction;
  if (const auto* mouse = std::get_if<MouseEvent>(&event)) reaction = mouse_.handle(*mouse);
  if (const auto* key = std::get_if<KeyEvent>(&event)) reaction.input = command_for(key->key, key->is_repeat);
  reaction = panels_.handle(event, reaction);
  const Command* command = reaction.input ? reaction.input->command() : nullptr;
  return command != nullptr && perform(*command) ? Reaction{.needs_redraw = true} : reaction;
}

Canvas Screen::draw(const View& view, double frames_per_second) {
  Canvas canvas(metrics(), {mouse_.pointer(), view.commands_done});
  draw_panels(canvas, view, frames_per_second);
  panels_.note_drawn(canvas);
  mouse_.show(canvas);
  return canvas;
}

void Screen::draw_panels(Canvas& canvas, const View& view, double frames_per_second) {
  Box rest = area_;
  draw_header(canvas, rest, view, frames_per_second);
  draw_footer(canvas, rest, view);

  // The help takes the profile's place, and that of the panels above if it has to.
  const bool has_help = panels_.is_help_open();
  const int least = has_help ? panels_.help_height(canvas, rest.width) : kLeastProfileRows * canvas.row();
  const int frames = frames_height(canvas, rest.width, view, frame_graph_rows(canvas.rows(area_), view));
  // In one column, the bare hint of how to get frames is not worth its line. A warning is.
  const bool has_frames = (!is_compact() && view.state.page != Page::Timeline) ||
                          view.snapshot->frames.source || view.page->served || frames > canvas.strip();
  if (const int rows = cpu_graph_rows(canvas.rows(area_), view); rows > 0 && !has_help)
    draw_cpu_graph(canvas, rest.take_top(rows * canvas.row()), view);
  if (has_frames && rest.height - frames >= least) draw_frames(canvas, rest.take_top(frames), view);
  if (has_help) {
    const int graphs = resources_height(canvas, rest.width, view, resource_graph_rows(canvas.rows(area_)));
    if (!is_compact() && rest.height - graphs >= least) draw_resources(canvas, rest.take_top(graphs), view);
    return panels_.draw_help(canvas, rest);
  }

  const int bars = panels_.bars_height(canvas, rest.width, view);
  if (view.state.page == Page::Timeline) {
    panels_.draw_page(canvas, rest.take_top(lanes_page_height(canvas, rest.height - bars, view)), view);
  } else if (view.state.page != Page::Overview) {
    const int height = std::min((rest.height - bars) * 52 / 100, kMostPageRows * canvas.row());
    panels_.draw_page(canvas, rest.take_top(height), view);
  } else if (is_compact()) {
    draw_compact_overview(canvas, rest, view, bars);
  } else {
    draw_overview(canvas, rest, view, bars);
  }
  panels_.draw_bars(canvas, rest, view);
  // Lines of code are longer than names.
  const int width = view.code ? rest.width * 2 / 3 : rest.width / 2;
  panels_.draw_profile(canvas, rest, view, {is_compact() ? 0 : width, rest.height * 11 / 20});
}

// Cuts its space off the top of `box`. The threads are dropped first, and then the graphs.
void Screen::draw_overview(Canvas& canvas, Box& box, const View& view, int bars_height) const {
  const int graphs = resources_height(canvas, box.width, view, resource_graph_rows(canvas.rows(area_)));
  const bool wants_depth = view.flame || view.code;
  const int wanted = std::max(kLeastProfileRows * canvas.row(), area_.height * (wants_depth ? 5 : 4) / 10);
  const int threads = threads_height(canvas, box.width, view, box.height - graphs - bars_height - wanted);
  if (leaves_a_profile(canvas, box, graphs + bars_height)) draw_resources(canvas, box.take_top(graphs), view);
  if (leaves_a_profile(canvas, box, threads + bars_height)) draw_threads(canvas, box.take_top(threads), view);
}

// The same in one column. Each panel shrinks to a strip before it goes.
void Screen::draw_compact_overview(Canvas& canvas, Box& box, const View& view, int bars_height) const {
  const int free_height =
      box.height - bars_height - std::max(kLeastStackedRows * canvas.row(), area_.height / 2);
  const int least_threads = threads_height(canvas, box.width, view, 0);
  const int graph_rows =
      std::min(5, (free_height - stacked_resources_height(canvas, box.width, view, 0) - least_threads) /
                      canvas.row() / 3);
  const int graphs = stacked_resources_height(canvas, box.width, view, graph_rows >= 3 ? graph_rows : 0);
  const int threads =
      free_height - graphs >= least_threads
          ? threads_height(canvas, box.width, view, std::min(free_height - graphs, area_.height / 6))
          : canvas.strip();
  if (leaves_a_profile(canvas, box, graphs + bars_height))
    draw_stacked_resources(canvas, box.take_top(graphs), view);
  if (leaves_a_profile(canvas, box, threads + bars_height)) draw_threads(canvas, box.take_top(threads), view);
}

}  // namespace rsvp::ui
