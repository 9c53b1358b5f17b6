#include "ui/dialogs/question.h"

#include "ui/presenter/control.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {

void Question::press(const KeyEvent& event) {
  const bool is_text = event.key.code < KeyCode::Escape;
  if (const auto command = command_for(event.key, event.is_repeat); command && !is_text) perform(*command);
}

void Question::type(const std::string& text) {
  if (text == "y" || text == "Y") answer(true);
  if (text == "n" || text == "N" || text == "q") answer(false);
}

void Question::point(const Input& input) {
  if (const Command* command = input.command()) return perform(*command);
  const Pointed* pointed = input.at(Part::Dialog);
  if (pointed == nullptr || is_over_) return;
  selects_yes_ = pointed->spot.id != 0;
  if (pointed->gesture == Gesture::DoubleClick) answer(selects_yes_);
}

void Question::perform(Command command) {
  if (command == Command::Back) return answer(false);
  if (command == Command::Enter) return answer(selects_yes_);
  if (const auto moved = rows_moved(command, 2); moved && !is_over_) selects_yes_ = *moved > 0;
}

void Question::answer(bool yes) {
  if (!std::exchange(is_over_, true)) selects_yes_ = yes;
}

void Question::draw(Canvas& canvas, Box box) {
  canvas.begin_panel(box);
  draw_strip(canvas, box, heading(text_.title),
             optional_part(1, hint(Command::Enter) + plain(" choose") + label("  ")) +
                 hint_before(Command::Back, "no"));
  Messages messages(canvas, box.width);
  messages.add(text_.reason, theme::kText).add(text_.risk, theme::kWarning);
  Box top = box.take_top(messages.height());
  messages.draw(canvas, top);
  take_row(canvas, box);
  for (const bool yes : {false, true}) {
    const Box row = take_row(canvas, box, yes == selects_yes_, Spot{.part = Part::Dialog, .id = yes ? 1 : 0});
    canvas.write(row, heading(yes ? "y  " : "n  ") + plain(yes ? text_.yes : text_.no));
  }
}

}  // namespace rsvp::ui
