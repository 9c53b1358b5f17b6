#include "ui/screen/panels.h"

#include "ui/episodes/scope_bar.h"
#include "ui/screen/bars.h"
#include "ui/timeline/timeline_bar.h"

namespace rsvp::ui {

bool Panels::perform(Command command) {
  if (command == Command::Help || (command == Command::Back && help_open_)) {
    help_open_ = !help_open_;
    help_.scroll(Command::FollowTop);
  } else if (command == Command::ListCommands) {
    help_open_ = false;
    commands_.open();
  } else if (command == Command::ToggleCompact) {
    one_column_ = !one_column_;
  } else if (command == Command::Quit) {
    wants_to_quit_ = true;
  } else {
    return help_open_ && help_.scroll(command);
  }
  return true;
}

Reaction Panels::handle(const Event& event, const Reaction& meaning) {
  if (!commands_.is_open()) return react(search_.handle(event), meaning);
  const std::optional<Command> chosen = commands_.handle(event, meaning.input);
  if (chosen) return react(std::nullopt, {*chosen, true});
  return {.input = commands_.is_open() ? std::nullopt : std::optional<Input>(Closed::Help),
          .needs_redraw =
              meaning.needs_redraw || !std::holds_alternative<MouseEvent>(event) || !commands_.is_open()};
}

Reaction Panels::react(std::optional<Reaction> typing, const Reaction& meaning) {
  const Command* command = meaning.input ? meaning.input->command() : nullptr;
  if (!typing && command != nullptr) typing = search_.perform(*command);
  if (typing) {
    help_open_ = help_open_ && !search_.text();
    return *typing;
  }
  if (command == nullptr && meaning.input) search_.close();
  if (command != nullptr && *command == Command::DismissWarnings)
    return {.input = Dismissed{warnings_on_screen_}};
  if (command == nullptr || !perform(*command)) return meaning;
  return {.input = *command == Command::Back ? std::optional<Input>(Closed::Help) : std::nullopt,
          .needs_redraw = true};
}

int Panels::help_height(const Metrics& metrics, int width) const {
  return commands_.is_open() ? CommandList::wanted_height(metrics) : HelpPanel::wanted_height(metrics, width);
}

void Panels::draw_help(Canvas& canvas, const Box& box) {
  commands_.is_open() ? commands_.draw(canvas, box) : help_.draw(canvas, box);
}

void Panels::draw_page(Canvas& canvas, const Box& box, const View& view) {
  viewport_.page_rows = canvas.rows(box);
  page_.draw(canvas, box, view);
  viewport_.lanes = page_.lanes_viewport();
}

int Panels::bars_height(const Metrics& metrics, int width, const View& view) const {
  return timeline_bar_height(metrics, width, view) + scope_bar_height(metrics, width, view) +
         settings_bar_height(metrics, width, view, search_.text());
}

void Panels::draw_bars(Canvas& canvas, Box& box, const View& view) const {
  draw_timeline_bar(canvas, box.take_top(timeline_bar_height(canvas, box.width, view)), view);
  draw_scope_bar(canvas, box.take_top(scope_bar_height(canvas, box.width, view)), view);
  const int settings = settings_bar_height(canvas, box.width, view, search_.text());
  draw_settings_bar(canvas, box.take_top(settings), view, search_.text());
}

void Panels::draw_profile(Canvas& canvas, Box box, const View& view, DetailSize detail) {
  if (canvas.rows(box) == 0) return;
  viewport_.profile_rows = canvas.rows(box);
  viewport_.profile_columns = canvas.columns(box);
  if (view.state.flame.is_open) return flame_.draw(canvas, box, view);

  DetailPlace place;
  if (detail.width > 0) {
    place.box = box.take_right(detail.width);
  } else if (canvas.rows(box) >= kLeastStackedRows) {
    place.box = box.take_bottom(detail.height);
  } else if (view.code || view.state.focus == Focus::Detail) {
    std::swap(place.box, box);
  }
  if (box.height > 0) {
    const FunctionList::Drawn list = list_.draw(canvas, box, view);
    viewport_.list_rows = list.rows;
    if (detail.width > 0) {
      canvas.fill(box.take_right(canvas.hairline()), theme::kRule);
      place.selection = list.selection;
    }
  }
  if (place.box.height == 0) return;
  viewport_.detail_rows = view.code ? code_.draw(canvas, place, view) : trees_.draw(canvas, place, view);
}

}  // namespace rsvp::ui
