#include "ui/screen/screen.h"

#include "ui/episodes/scope_bar.h"
#include "ui/frames/frame_strip.h"
#include "ui/resources/resources.h"
#include "ui/screen/footer.h"
#include "ui/screen/header.h"
#include "ui/screen/settings_bar.h"
#include "ui/threads/thread_slots.h"
#include "ui/timeline/timeline_bar.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastProfileRows = 12;
constexpr int kMostPageRows = 24;
constexpr int kLeastStackedRows = 16;

int resource_graph_rows(int screen_rows) {
  return std::clamp(screen_rows / 8, 4, 8);
}

// In a low window, an open page needs the graph's room.
int frame_graph_rows(int screen_rows, const View& view) {
  const bool is_low = screen_rows < 40;
  if (view.state.page == Page::Overview) return is_low ? 3 : std::min(screen_rows / 8, 7);
  return is_low ? 0 : std::min(screen_rows / 12, 6);
}

bool leaves_a_profile(const Metrics& metrics, const Box& box, int taken) {
  return box.height - taken >= kLeastProfileRows * metrics.row() * 2 / 3;
}

// A program without frames has its CPU use in their place.
int cpu_graph_rows(int screen_rows, const View& view) {
  const bool has_room = screen_rows >= 40 && view.state.page == Page::Overview;
  return has_room && !view.snapshot->frames.source ? std::min(screen_rows / 11, 6) : 0;
}

}  // namespace

bool Screen::is_compact() const {
  return compact_by_choice_ || area_.width < Scaling::kFullColumns * metrics().cell;
}

bool Screen::perform(Command command) {
  if (command == Command::Enlarge || command == Command::Shrink) {
    scaling_.step(area_, command == Command::Enlarge);
  } else if (command == Command::Help || (command == Command::Back && help_open_)) {
    help_open_ = !help_open_;
    help_.scroll(Command::FollowTop);
  } else if (command == Command::ToggleCompact) {
    compact_by_choice_ = !compact_by_choice_;
  } else if (command == Command::Quit) {
    wants_to_quit_ = true;
  } else {
    return help_open_ && help_.scroll(command);
  }
  return true;
}

Reaction Screen::handle(const Event& event) {
  std::optional<Reaction> typing = search_.handle(event);
  Reaction reaction;
  if (const auto* mouse = std::get_if<MouseEvent>(&event)) reaction = mouse_.handle(*mouse);
  if (const auto* key = std::get_if<KeyEvent>(&event)) reaction.input = command_for(key->key, key->is_repeat);
  const Command* command = reaction.input ? reaction.input->command() : nullptr;
  if (!typing && command != nullptr) typing = search_.perform(*command);
  if (typing) {
    help_open_ = help_open_ && !search_.text();
    return *typing;
  }
  if (command == nullptr && reaction.input) search_.close();
  if (command == nullptr || !perform(*command)) return reaction;
  return {.input = *command == Command::Back ? std::optional<Input>(Closed::Help) : std::nullopt,
          .needs_redraw = true};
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
  const int least =
      help_open_ ? HelpPanel::wanted_height(canvas, rest.width) : kLeastProfileRows * canvas.row();
  const int frames = frames_height(canvas, rest.width, view, frame_graph_rows(canvas.rows(area_), view));
  // In one column, the bare hint of how to get frames is not worth its line. A warning is.
  const bool has_frames = !is_compact() || view.snapshot->frames.source || frames > canvas.strip();
  if (const int rows = cpu_graph_rows(canvas.rows(area_), view); rows > 0 && !help_open_)
    draw_cpu_graph(canvas, rest.take_top(rows * canvas.row()), view);
  if (has_frames && rest.height - frames >= least) draw_frames(canvas, rest.take_top(frames), view);
  if (help_open_) {
    const int graphs = resources_height(canvas, rest.width, view, resource_graph_rows(canvas.rows(area_)));
    if (!is_compact() && rest.height - graphs >= least) draw_resources(canvas, rest.take_top(graphs), view);
    return help_.draw(canvas, rest);
  }

  const int range = timeline_bar_height(canvas, rest.width, view);
  const int scope = scope_bar_height(canvas, rest.width, view);
  const int settings = settings_bar_height(canvas, rest.width, view, search_.text());
  const int bars = range + scope + settings;
  if (view.state.page != Page::Overview) {
    const Box page = rest.take_top(std::min((rest.height - bars) * 52 / 100, kMostPageRows * canvas.row()));
    room_.page_rows = canvas.rows(page);
    page_.draw(canvas, page, view);
  } else if (is_compact()) {
    draw_compact_overview(canvas, rest, view, bars);
  } else {
    draw_overview(canvas, rest, view, bars);
  }
  draw_timeline_bar(canvas, rest.take_top(range), view);
  draw_scope_bar(canvas, rest.take_top(scope), view);
  draw_settings_bar(canvas, rest.take_top(settings), view, search_.text());
  draw_profile(canvas, rest, view);
}

// Cuts its room off the top of `box`. The threads give way first, and then the graphs.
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
  const int spare_height =
      box.height - bars_height - std::max(kLeastStackedRows * canvas.row(), area_.height / 2);
  const int least_threads = threads_height(canvas, box.width, view, 0);
  const int graph_rows =
      std::min(5, (spare_height - stacked_resources_height(canvas, box.width, view, 0) - least_threads) /
                      canvas.row() / 3);
  const int graphs = stacked_resources_height(canvas, box.width, view, graph_rows >= 3 ? graph_rows : 0);
  const int threads =
      spare_height - graphs >= least_threads
          ? threads_height(canvas, box.width, view, std::min(spare_height - graphs, area_.height / 6))
          : canvas.strip();
  if (leaves_a_profile(canvas, box, graphs + bars_height))
    draw_stacked_resources(canvas, box.take_top(graphs), view);
  if (leaves_a_profile(canvas, box, threads + bars_height)) draw_threads(canvas, box.take_top(threads), view);
}

void Screen::draw_profile(Canvas& canvas, Box box, const View& view) {
  room_.profile_rows = canvas.rows(box);
  room_.profile_columns = canvas.columns(box);
  if (view.state.flame.is_open) return flame_.draw(canvas, box, view);

  DetailPlace place;
  if (!is_compact()) {
    // Lines of code are longer than names.
    place.box = box.take_right(view.code ? box.width * 2 / 3 : box.width / 2);
  } else if (canvas.rows(box) >= kLeastStackedRows) {
    place.box = box.take_bottom(box.height * 11 / 20);
  } else if (view.code || view.state.focus == Focus::Detail) {
    return draw_detail(canvas, {box}, view);
  }
  const FunctionList::Drawn list = list_.draw(canvas, box, view);
  room_.list_rows = list.rows;
  if (!is_compact()) {
    canvas.fill(box.take_right(canvas.hairline()), theme::kRule);
    place.selection = list.selection;
  }
  if (place.box.height > 0) draw_detail(canvas, place, view);
}

void Screen::draw_detail(Canvas& canvas, const DetailPlace& place, const View& view) {
  room_.detail_rows = view.code ? code_.draw(canvas, place, view) : trees_.draw(canvas, place, view);
}

}  // namespace rsvp::ui
