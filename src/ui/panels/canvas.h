#pragma once

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "ui/phrase.h"

namespace rsvp::ui {

// In pixels. The take functions cut a piece off, and never more than there is.
struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  int right() const { return x + width; }
  int bottom() const { return y + height; }
  int middle() const { return y + height / 2; }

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

  int row() const { return (cell * 9 + 2) / 4; }
  int gap() const { return cell / 2; }
  int strip() const { return row() + 2 * (cell * 3 / 8); }
  int hairline() const { return std::max(1, cell / kNormalCell); }
};

struct Point {
  float x = 0;
  float y = 0;
};

struct FillShape {
  Box box;
  Colour colour;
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

// A frame as a list of shapes, back to front. It needs no toolkit, so layout can be tested without one.
class Canvas : public Metrics {
 public:
  explicit Canvas(Metrics metrics) : Metrics(metrics) {}

  const std::vector<Shape>& shapes() const { return shapes_; }
  int columns(const Box& box) const { return box.width / cell; }
  int rows(const Box& box) const { return box.height / row(); }

  void begin_panel(const Box& box) { panel_ = box; }
  template <class Kind>
  void add(Kind shape) {
    shapes_.emplace_back(std::move(shape));
  }
  void fill(const Box& box, Colour colour);
  void bar(const Box& box, double share, Colour colour);

  // One line, centred vertically and shortened to fit. Nothing is drawn in a box lower than a row.
  void write(const Box& box, Phrase phrase);
  void write_right(Box box, Phrase phrase);
  void spread(Box box, Phrase left, Phrase right);

 private:
  std::vector<Shape> shapes_;
  Box panel_;
};

}  // namespace rsvp::ui
