#pragma once

#include <optional>
#include <string>

#include "ui/toolkit/event.h"
#include "ui/toolkit/mouse.h"

namespace rsvp::ui {

// Runs on the UI thread, which must know at once whether a letter is text or a command.
class SearchField {
 public:
  // None for an event that keeps its usual meaning.
  std::optional<Reaction> handle(const Event& event);
  std::optional<Reaction> perform(Command command);

  // None while it is closed.
  const std::optional<std::string>& text() const { return text_; }
  void close() { text_.reset(); }

 private:
  Reaction changed() const { return {Typed{text_.value_or("")}, true}; }

  std::optional<std::string> text_;
};

}  // namespace rsvp::ui
