#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ui/toolkit/input.h"
#include "ui/toolkit/phrase.h"

namespace rsvp::ui {

// In pixels. The take functions remove a piece and return it, clamped to what is left.
struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  int right() const { return x + width; }
  int bottom() const { return y + height; }
  int middle() const { return y + height / 2; }

  bool holds(int at_x, int at_y) const { return at_x >= x && at_x < right() && at_y >= y && at_y < bottom(); }

  Box take_top(int pixels);
  Box take_bottom(int pixels);
  Box take_left(int pixels);
  Box take_right(int pixels);
  Box inset(int sideways, int vertically = 0) const;
};

// Every size follows from the width of a character, which is whole pixels so that text stays crisp.
struct Metrics {
  static constexpr int kNormalCell = 8;

  int cell = kNormalCell;
  bool in_terminal = false;  // the shapes become characters, so nothing lies between the rows

  int row() const { return (cell * 9 + 2) / 4; }
  int gap() const { return in_terminal ? 0 : cell / 2; }
  int strip() const { return in_terminal ? row() : row() + 2 * (cell * 3 / 8); }
  int hairline() const { return std::max(1, cell / kNormalCell); }

  bool operator==(const Metrics&) const = default;
};

struct Point {
  float x = 0;
  float y = 0;
};

// What a fill is for, which tells a terminal how to show it. The window draws all alike.
enum class Role : std::uint8_t {
  // Backgrounds, by rising emphasis.
  Tint,
  Strip,
  Marked,
  Selected,

  Bar,     // grows to the right
  Track,   // the unfilled part of a bar
  Column,  // grows upwards
  HorizontalLine,
  VerticalLine,
  Dot,
  Decoration,  // not drawn in a terminal
};

struct FillShape {
  Box box;
  Colour colour;
  Role role = Role::Decoration;
  std::optional<Colour> right_colour;  // it blends into this from left to right
};

struct CircleShape {
  Point centre;
  float radius = 0;
  float outline = 0;  // 0 fills it
  Colour colour;
};

struct TextShape {
  Box box;
  std::string text;
  Colour colour;
  bool bold = false;
  Box panel;  // the one that drew it
};

using Shape = std::variant<FillShape, CircleShape, TextShape>;

struct Pixel {
  int x = 0;
  int y = 0;
  bool operator==(const Pixel&) const = default;
};

// A region that reacts to the mouse. Where several take a gesture, the last one declared gets it.
struct Area {
  Box box;
  bool takes_clicks = false;
  bool takes_drags = false;
  bool waits_for_release = false;  // for its Click. A drag then has none, but has a DragEnd
  bool takes_wheel = false;
  bool follows_pointer = false;  // the frame changes as the pointer moves in it
  Spot spot;
  std::optional<Command> command;                 // in place of the spot
  std::function<void(const Pointed&)> on_screen;  // in place of either: the presenter is not told
};

// The input state that drawing needs, besides the view.
struct Surroundings {
  std::optional<Pixel> pointer;
  std::uint64_t inputs_done = 0;  // by the presenter
};

// A frame as a list of shapes, back to front. It needs no toolkit, so layout can be tested without one.
class Canvas : public Metrics {
 public:
  explicit Canvas(Metrics metrics, Surroundings surroundings = {})
      : Metrics(metrics), surroundings_(surroundings) {}

  const std::vector<Shape>& shapes() const { return shapes_; }
  int columns(const Box& box) const { return box.width / cell; }
  int rows(const Box& box) const { return box.height / row(); }

  void begin_panel(const Box& box) { panel_ = box; }
  template <class Kind>
  void add(Kind shape) {
    shapes_.emplace_back(std::move(shape));
  }
  void fill(const Box& box, Colour colour, Role role = Role::Decoration);
  // For a box whose width is data. Below half a character, a terminal draws it as a line.
  void block(const Box& box, Colour colour, Role role) {
    fill(box, colour, 2 * box.width < cell ? Role::VerticalLine : role);
  }
  void bar(const Box& box, double share, Colour colour);

  // One line, centred vertically and shortened to fit. Nothing is drawn in a box lower than a row.
  void write(const Box& box, Phrase phrase);
  // Cuts a row for it off the top of `box`.
  void write_line(Box& box, Phrase phrase) { write(box.take_top(row()), std::move(phrase)); }
  void write_right(Box box, Phrase phrase);
  void spread(Box box, Phrase left, Phrase right);

  // A gesture in the box reaches the controllers as a Pointed, or as the command.
  void clickable(const Box& box, Spot spot) { declare({.box = box, .takes_clicks = true, .spot = spot}); }
  void clickable(const Box& box, Command command) {
    declare({.box = box, .takes_clicks = true, .command = command});
  }
  void draggable(const Box& box, Spot spot) {
    declare({.box = box, .takes_clicks = true, .takes_drags = true, .spot = spot});
  }
  void scrollable(const Box& box, Spot spot) { declare({.box = box, .takes_wheel = true, .spot = spot}); }
  void declare(Area area) { areas_.push_back(std::move(area)); }

  // Where the pointer is, if it is in `box`. Each of its moves there draws a new frame.
  std::optional<Pixel> hover(const Box& box);

  // The same for a clickable box, and cheaper: only entering and leaving it draw a new frame.
  bool is_under_pointer(const Box& box) const;

  // The screen keeps those that were drawn, so that a key can dismiss just them.
  void note_warning(Warning warning) { warnings_.push_back(std::move(warning)); }
  const std::vector<Warning>& warnings() const { return warnings_; }

  const std::vector<Area>& areas() const { return areas_; }
  std::uint64_t inputs_done() const { return surroundings_.inputs_done; }

 private:
  Surroundings surroundings_;
  std::vector<Area> areas_;
  std::vector<Shape> shapes_;
  std::vector<Warning> warnings_;
  Box panel_;
};

}  // namespace rsvp::ui
