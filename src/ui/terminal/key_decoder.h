#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ui/toolkit/event.h"

namespace rsvp::ui {

// Turns a terminal's bytes into the events that the window gets for the same keys. Unknown sequences are
// dropped whole. Pasted text never triggers a command.
class KeyDecoder {
 public:
  std::vector<Event> feed(std::string_view bytes);

  // Escape sequences also begin with Esc, so a lone Esc is known only after a timeout.
  bool is_undecided() const { return !pending_.empty() || is_pasting_; }
  std::vector<Event> after_silence();

 private:
  // These return the bytes used, or 0 if more must come.
  std::size_t take_escape(std::string_view bytes, std::vector<Event>& events);
  std::size_t take_character(std::string_view bytes, std::vector<Event>& events) const;

  std::string pending_;
  bool is_pasting_ = false;
};

}  // namespace rsvp::ui
