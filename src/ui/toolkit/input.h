#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "model/warning.h"
#include "ui/toolkit/keys.h"

// What the user does, as the presenter sees it.
namespace rsvp::ui {

// A terminal has its own text size and clipboard, and no space for a second rsvp. It cannot tell Ctrl+Shift
// with a letter from Ctrl.
constexpr bool needs_window(Command command) {
  return command == Command::Enlarge || command == Command::Shrink || command == Command::Maximise ||
         command == Command::ProfileSelf || command == Command::CopyName || command == Command::CopyStack ||
         command == Command::PreviousMatch;
}

// Selects the controller that handles a spot.
enum class Part : std::uint8_t { List, Tree, Page, Flame, Timeline, Lanes, Threads, Processes, Code, Dialog };

// Identifies what was clicked. The panel and its controller agree on what the numbers mean.
struct Spot {
  Part part = Part::List;
  int kind = 0;
  std::int64_t id = 0;
  std::int64_t extent = 0;  // a second number, such as the length of time that a graph shows
};

// A double click is a Click and then a DoubleClick. A drag is a Click and then Drags, or see
// Area::waits_for_release.
enum class Gesture : std::uint8_t { Click, DoubleClick, RightClick, Drag, DragEnd, Wheel };

struct Pointed {
  Gesture gesture = Gesture::Click;
  Spot spot;     // of a drag, as it was when the button went down
  double x = 0;  // shares of the area, from 0 to 1
  double y = 0;
  double from_x = 0;  // where the button went down
  int notches = 0;    // of the wheel; towards the user is positive
  bool shift = false;
  bool control = false;
};

// The whole text of the search field.
struct Typed {
  std::string text;
};

// Reports that Esc closed something that the presenter does not manage.
enum class Closed : std::uint8_t { Help, Search };

// The warnings that were on the screen when the user dismissed them.
struct Dismissed {
  std::vector<Warning> warnings;
};

struct Input : std::variant<Command, Pointed, Typed, Closed, Dismissed> {
  using variant::variant;

  const Command* command() const { return std::get_if<Command>(this); }
  const Typed* typed() const { return std::get_if<Typed>(this); }
  bool is(Command wanted) const { return command() != nullptr && *command() == wanted; }
  bool is(Closed wanted) const {
    return std::holds_alternative<Closed>(*this) && std::get<Closed>(*this) == wanted;
  }

  // Null unless this is mouse input on `part`.
  const Pointed* at(Part part) const {
    const auto* pointed = std::get_if<Pointed>(this);
    return pointed != nullptr && pointed->spot.part == part ? pointed : nullptr;
  }
};

}  // namespace rsvp::ui
