#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ui/terminal/cells.h"

namespace rsvp::ui {

// What a terminal can show, and its user wants.
struct TerminalStyle {
  // Palette and True paint their own background. The others keep the terminal's.
  enum class Colours : std::uint8_t { None, Basic, Palette, True };

  Colours colours = Colours::None;
  bool has_unicode = false;
};

// Detects the style from the environment. `variable` returns "" for one that is unset. None for a terminal
// that cannot move its cursor.
std::optional<TerminalStyle> terminal_style_from(
    const std::function<std::string(const char* name)>& variable);

// Turns each screen into the escape sequences that update the previous one, so a slow link carries only the
// changes. Cells are first reduced to what the style can show, and compared in that form. `shown_` and `pen_`
// mirror the terminal's contents and text attributes, so every byte returned must be written, and forget()
// must be called if anything else writes to the terminal.
class Painter {
 public:
  explicit Painter(TerminalStyle style) : style_(style) {}

  std::string paint(Cells cells);

  // The next screen is sent whole.
  void forget() { shown_.clear(); }

 private:
  // A colour is an index or an RGB value, depending on the style, or -1 for the terminal's default.
  struct Pen {
    int fg = -1;
    int bg = -1;
    bool bold = false;
    bool dim = false;
    bool underlined = false;
    bool reversed = false;

    bool operator==(const Pen&) const = default;
  };

  struct Printed {
    char32_t glyph = U' ';
    char32_t accent = 0;
    Pen pen;

    bool operator==(const Printed&) const = default;
  };

  Printed printed(const Cell& cell) const;
  void take_pen(std::string& bytes, const Pen& pen);
  void paint_row(std::string& bytes, std::size_t row, const std::vector<Printed>& wanted);

  TerminalStyle style_;
  std::vector<std::vector<Printed>> shown_;
  Pen pen_;
};

}  // namespace rsvp::ui
