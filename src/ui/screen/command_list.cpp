#include "ui/screen/command_list.h"

#include <algorithm>

#include "base/text.h"
#include "ui/functions/search.h"
#include "ui/presenter/control.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {
namespace {

constexpr std::size_t kLongestCommandSearch = 60;
constexpr int kCommandKeyColumns = 15;
constexpr int kCommandTitleColumns = 40;

}  // namespace

void CommandList::open() {
  is_open_ = true;
  words_.clear();
  selected_ = 0;
}

// A title is better evidence than a group or a key. Movement comes last, since nobody looks for it here.
std::vector<const Binding*> CommandList::matches() const {
  std::vector<const Binding*> found;
  for (const Binding& binding : bindings()) {
    if (binding.command == Command::ListCommands || (in_terminal_ && needs_window(binding.command))) continue;
    if (has_words(binding.title, std::string(binding.group) + ' ' + key_text(binding.key), words_))
      found.push_back(&binding);
  }
  std::ranges::stable_sort(found, {}, [&](const Binding* binding) {
    return std::pair(!has_words(binding->title, "", words_), binding->group == bindings().front().group);
  });
  return found;
}

std::optional<Command> CommandList::close_with(std::optional<Command> command) {
  is_open_ = false;
  return command;
}

std::optional<Command> CommandList::handle(const Event& event, const std::optional<Input>& meaning) {
  if (const auto* typed = std::get_if<TextEvent>(&event)) {
    if (words_.size() < kLongestCommandSearch) words_ += typed->text;
    selected_ = 0;
    return std::nullopt;
  }
  const auto* pressed = std::get_if<KeyEvent>(&event);
  if (pressed != nullptr && pressed->key.code == KeyCode::Backspace) {
    if (pressed->key.control) words_.clear();
    erase_last_character(words_);
    selected_ = 0;
    return std::nullopt;
  }
  const Command* command = meaning ? meaning->command() : nullptr;
  if (command == nullptr || (pressed != nullptr && makes_text(pressed->key))) return std::nullopt;
  if (*command == Command::Back || *command == Command::ListCommands) return close_with(std::nullopt);
  if (pressed == nullptr || pressed->key.control || *command == Command::Help) return close_with(*command);

  const std::vector<const Binding*> found = matches();
  if (found.empty()) return std::nullopt;
  if (const auto rows = rows_moved(*command, visible_rows_))
    selected_ = moved_row(selected_, *rows, found.size());
  return *command == Command::Enter ? close_with(found[selected_]->command) : std::nullopt;
}

void CommandList::draw(Canvas& canvas, Box box) {
  in_terminal_ = canvas.in_terminal;
  canvas.begin_panel(box);
  const std::vector<const Binding*> found = matches();
  const Phrase field = heading("COMMANDS  ") + Phrase(printable(words_), theme::kAccent, true);
  const Box strip = Box(box).take_top(canvas.strip()).inset(canvas.cell, canvas.gap());
  draw_strip(canvas, box, field + optional_part(1, faint(words_.empty() ? " type to search" : "")),
             optional_part(2, Phrase(key_hint(Command::Enter), theme::kAccent) + plain(" run  ")) +
                 hint_before(Command::Back, "close"));
  canvas.fill({strip.x + field.columns() * canvas.cell, strip.y, canvas.hairline(), strip.height},
              theme::kBright, Role::VerticalLine);
  box.take_top(canvas.gap());
  if (found.empty()) return canvas.write(take_row(canvas, box), label("No command matches."));

  visible_rows_ = static_cast<std::size_t>(canvas.rows(box));
  const Scroller::Range range = scroller_.follow(canvas, box, selected_, found.size());
  for (std::size_t i = range.first; i < range.end; ++i) {
    const Binding& binding = *found[i];
    Box row = take_row(canvas, box, i == selected_);
    canvas.clickable(row, binding.command);
    canvas.write(row.take_left(kCommandKeyColumns * canvas.cell), {key_text(binding.key), theme::kAccent});
    const Box title = row.take_left(kCommandTitleColumns * canvas.cell);
    canvas.write(title, searched_name(binding.title, kCommandTitleColumns,
                                      i == selected_ ? theme::kBright : theme::kText, false, words_));
    canvas.write(row, optional_part(1, faint(std::string(binding.group))));
  }
}

}  // namespace rsvp::ui
