#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "ui/toolkit/keys.h"

// Raw keyboard and mouse events.
namespace rsvp::ui {

struct KeyEvent {
  Key key;
  bool is_repeat = false;
};

// A character in UTF-8. It follows the event of its key.
struct TextEvent {
  std::string text;
};

struct MouseEvent {
  enum class Kind : std::uint8_t { Move, Leave, Press, SecondPress, RightPress, Release, Wheel };

  Kind kind = Kind::Move;
  int x = 0;  // in pixels
  int y = 0;
  int notches = 0;
  bool shift = false;
  bool control = false;
};

using Event = std::variant<KeyEvent, TextEvent, MouseEvent>;

}  // namespace rsvp::ui
