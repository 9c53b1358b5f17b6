#include "ui/terminal/painter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace rsvp::ui {
namespace {

using Colours = TerminalStyle::Colours;

// Moving the cursor costs more bytes than writing this many cells again.
constexpr std::size_t kLongestRewrite = 4;
constexpr int kBasicBlue = 4;
constexpr int kBasicMagenta = 5;
constexpr int kFirstGrey = 232;
constexpr int kPaletteSelection = 24;
constexpr std::uint8_t kMostTint = 40;  // the spread of R, G and B that still counts as grey

// The nearest entry in xterm's 6x6x6 cube or its grey ramp. The first 16 depend on the user's theme.
int palette_index(Colour colour) {
  const std::array<int, 3> parts{colour.red(), colour.green(), colour.blue()};
  const int grey = std::clamp(((parts[0] + parts[1] + parts[2]) / 3 - 3) / 10, 0, 23);
  int cube = 0;
  int lead = 0;
  for (const int part : parts) {
    const int step = part < 48 ? 0 : std::max(1, (part - 35) / 40);
    const int off_cube = part - (step == 0 ? 0 : 55 + 40 * step);
    const int off_grey = part - (8 + 10 * grey);
    cube = cube * 6 + step;
    lead += off_grey * off_grey - off_cube * off_cube;
  }
  // A tinted grey would come out far more colourful than it is.
  const auto [least, most] = std::ranges::minmax(parts);
  return lead > 0 && most - least > kMostTint ? 16 + cube : kFirstGrey + grey;
}

// The cube has few dark colours, and the nearest is often of another hue. So a coloured background is raised
// to a fixed brightness, and a darker one becomes grey.
int palette_background(Colour colour) {
  constexpr unsigned kLifted = 135;
  constexpr unsigned kDarkest = 85;
  if (colour.rgb == theme::kSelection.rgb) return kPaletteSelection;
  const auto [least, most] = std::minmax<unsigned>({colour.red(), colour.green(), colour.blue()});
  if (most < kDarkest) return palette_index({(least + most) / 2 * 0x010101U});
  if (most >= kLifted || most - least <= kMostTint) return palette_index(colour);
  const auto lifted = [top = most](unsigned part) { return part * kLifted / top; };
  return palette_index({lifted(colour.red()) << 16U | lifted(colour.green()) << 8U | lifted(colour.blue())});
}

// A bit each for red, green and blue. Greys use the terminal's default, which suits its background.
int basic_index(Colour colour) {
  const std::array<int, 3> parts{colour.red(), colour.green(), colour.blue()};
  const auto [least, most] = std::ranges::minmax(parts);
  if (most - least < 60) return -1;
  int index = 0;
  for (std::size_t i = 0; i < parts.size(); ++i)
    index |= parts.at(i) - least > (most - least) / 3 ? 1 << i : 0;
  // Blue is hard to read on black.
  return index == kBasicBlue ? kBasicMagenta : index;
}

// Without background colours, a title strip is marked by a line through its blanks.
void rule_strips(std::vector<Cell>& row) {
  const auto is_blank = [](const Cell& cell) { return cell.role == Role::Strip && cell.glyph == U' '; };
  for (auto first = row.begin(); first != row.end();) {
    first = std::find_if(first, row.end(), is_blank);
    const auto end = std::find_if_not(first, row.end(), is_blank);
    if (end - first > 3) std::fill(first + 1, end - 1, Cell{.glyph = U'─', .fg = theme::kFaint});
    first = end;
  }
}

bool names_utf8(std::string locale) {
  std::erase(locale, '-');
  std::ranges::transform(locale, locale.begin(), [](unsigned char c) { return std::tolower(c); });
  return locale.find("utf8") != std::string::npos;
}

}  // namespace

std::optional<TerminalStyle> terminal_style_from(
    const std::function<std::string(const char* name)>& variable) {
  const std::string kind = variable("TERM");
  if (kind.empty() || kind == "dumb" || kind == "unknown") return std::nullopt;
  std::string locale;
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (locale.empty()) locale = variable(name);
  }
  TerminalStyle style{Colours::Basic, names_utf8(locale)};
  for (const char* part : {"256color", "direct", "kitty", "alacritty", "foot", "wezterm", "ghostty"}) {
    if (kind.find(part) != std::string::npos) style.colours = Colours::Palette;
  }
  // GNU screen passes the variable on, but not the colours.
  const std::string depth = variable("COLORTERM");
  if ((depth == "truecolor" || depth == "24bit") && variable("STY").empty()) style.colours = Colours::True;
  if (kind.starts_with("vt") && !kind.starts_with("vte")) style.colours = Colours::None;
  if (!variable("NO_COLOR").empty()) style.colours = Colours::None;
  return style;
}

Painter::Printed Painter::printed(const Cell& cell) const {
  Printed result{cell.glyph, cell.accent};
  if (!style_.has_unicode) result = {static_cast<char32_t>(ascii_glyph(cell.glyph))};
  Pen& pen = result.pen;
  if (style_.colours == Colours::True) {
    pen = {static_cast<int>(cell.fg.rgb), static_cast<int>(cell.bg.rgb)};
  } else if (style_.colours == Colours::Palette) {
    pen = {palette_index(cell.fg), palette_background(cell.bg)};
    // Dark greys are hard to read on the raised backgrounds.
    if (pen.bg < kFirstGrey && pen.fg > kFirstGrey + 4) pen.fg = std::max(pen.fg, kFirstGrey + 17);
  } else {
    pen.reversed = cell.role == Role::Selected;
    pen.underlined = cell.role == Role::Marked;
    if (style_.colours == Colours::Basic && !pen.reversed) pen.fg = basic_index(cell.fg);
    pen.dim = !pen.reversed && pen.fg < 0 && cell.fg.blue() <= theme::kFaint.blue() &&
              cell.fg.red() <= theme::kFaint.red();
  }
  pen.bold = cell.bold;
  if (cell.glyph == U' ') pen = {.bg = pen.bg, .underlined = pen.underlined, .reversed = pen.reversed};
  return result;
}

void Painter::take_pen(std::string& bytes, const Pen& pen) {
  if (pen == pen_) return;
  std::string codes;
  const bool loses = (pen_.bold && !pen.bold) || (pen_.dim && !pen.dim) ||
                     (pen_.underlined && !pen.underlined) || (pen_.reversed && !pen.reversed) ||
                     (pen_.fg >= 0 && pen.fg < 0);
  if (loses) {
    codes = ";0";
    pen_ = {};
  }
  if (pen.bold && !pen_.bold) codes += ";1";
  if (pen.dim && !pen_.dim) codes += ";2";
  if (pen.underlined && !pen_.underlined) codes += ";4";
  if (pen.reversed && !pen_.reversed) codes += ";7";
  const auto colour = [&](int layer, int value) {
    if (style_.colours == Colours::Basic) return fmt::format(";{}{}", layer, value);
    if (style_.colours == Colours::Palette) return fmt::format(";{}8;5;{}", layer, value);
    const Colour rgb{static_cast<std::uint32_t>(value)};
    return fmt::format(";{}8;2;{};{};{}", layer, rgb.red(), rgb.green(), rgb.blue());
  };
  if (pen.fg != pen_.fg) codes += colour(3, pen.fg);
  if (pen.bg != pen_.bg) codes += colour(4, pen.bg);
  bytes += "\x1b[" + codes.substr(1) + "m";
  pen_ = pen;
}

void Painter::paint_row(std::string& bytes, std::size_t row, const std::vector<Printed>& wanted) {
  const std::vector<Printed>& shown = shown_[row];
  std::optional<std::size_t> cursor;
  const auto write = [&](std::size_t column) {
    const Printed& cell = wanted[column];
    if (cell.glyph == Cell::kRightHalf) return;
    if (cursor != column) bytes += fmt::format("\x1b[{};{}H", row + 1, column + 1);
    // A blank shows no foreground, so keep the current one and save an escape sequence.
    Pen pen = cell.pen;
    if (cell.glyph == U' ' && !pen.reversed && !pen.underlined) pen = {pen_.fg, pen.bg, pen_.bold, pen_.dim};
    take_pen(bytes, pen);
    bytes += encode_utf8(cell.glyph);
    if (cell.accent != 0) bytes += encode_utf8(cell.accent);
    // Terminals differ on the width of rare characters, which must not shift the rest of the row.
    const bool is_common = cell.accent == 0 && (cell.glyph < 0x300 || ascii_glyph(cell.glyph) != '?');
    cursor = is_common ? std::optional(column + 1) : std::nullopt;
  };
  for (std::size_t column = 0; column < wanted.size(); ++column) {
    if (wanted[column] == shown[column]) continue;
    if (cursor && column - *cursor <= kLongestRewrite) {
      for (std::size_t between = *cursor; between < column; ++between) write(between);
    }
    write(column);
  }
}

std::string Painter::paint(Cells cells) {
  std::string bytes;
  if (cells.empty()) return bytes;
  if (shown_.size() != cells.size() || shown_[0].size() != cells[0].size()) {
    bytes = "\x1b[0m\x1b[2J";
    pen_ = {};
    shown_.assign(cells.size(), std::vector<Printed>(cells[0].size()));
  }
  std::vector<Printed> wanted(cells[0].size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (style_.colours < Colours::Palette) rule_strips(cells[row]);
    std::ranges::transform(cells[row], wanted.begin(), [this](const Cell& cell) { return printed(cell); });
    paint_row(bytes, row, wanted);
    shown_[row].swap(wanted);
  }
  return bytes;
}

}  // namespace rsvp::ui
