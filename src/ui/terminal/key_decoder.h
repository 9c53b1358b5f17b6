#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ui/toolkit/event.h"

namespace rsvp::ui {

// Turns what a terminal sends into the events that the window gets for the same keys. What it does not know,
// it drops whole. Pasted text is only text, and presses no keys.
class KeyDecoder {
 public:
  std::vector<Event> feed(std::string_view bytes);

  // Esc is also how other keys begin, so only a silence after it tells.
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
