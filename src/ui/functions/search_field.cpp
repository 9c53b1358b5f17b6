#include "ui/functions/search_field.h"

#include "base/text.h"

namespace rsvp::ui {

namespace {

constexpr std::size_t kLongestSearch = 200;

}  // namespace

std::optional<Reaction> SearchField::handle(const Event& event) {
  // The slash counts as a character and not as a key, since many layouts make it with Shift.
  const Key slash = binding_of(Command::Search).key;
  if (const auto* typed = std::get_if<TextEvent>(&event)) {
    if (!text_) return typed->text == key_text(slash) ? perform(Command::Search) : std::nullopt;
    if (text_->size() < kLongestSearch) *text_ += typed->text;
    return changed();
  }
  const auto* pressed = std::get_if<KeyEvent>(&event);
  if (pressed == nullptr) return std::nullopt;
  const Key key = pressed->key;
  if (text_ && key.code == KeyCode::Backspace) {
    if (key.control) text_->clear();
    erase_last_character(*text_);
    return changed();
  }
  if (makes_text(key) && (text_ || key.code == slash.code)) return Reaction{};
  return std::nullopt;
}

std::optional<Reaction> SearchField::perform(Command command) {
  if (command == Command::Search) {
    text_.emplace();
    return changed();
  }
  if (!text_ || is_movement(command)) return std::nullopt;
  close();
  if (command == Command::Back) return Reaction{.input = Closed::Search, .needs_redraw = true};
  return command == Command::Enter ? std::optional(Reaction{.needs_redraw = true}) : std::nullopt;
}

}  // namespace rsvp::ui
