#include "ui/terminal/cells.h"

#include <utf8proc.h>

#include <algorithm>
#include <string_view>

namespace rsvp::ui {
namespace {

constexpr std::u32string_view kOwnGlyphs = U"…·–µ≥⊕←→↑↓▸▾●○■□⋮─━│┃┌┐└┘├┤┬┴┼▁▂▃▄▅▆▇█▉▊▋▌▍▎▏▒░";
constexpr std::string_view kTheirAscii = "~--u>+<>^v>v*ox.:-=||++`++++++_..:::#####||||%.";
static_assert(kOwnGlyphs.size() == kTheirAscii.size());

}  // namespace

int glyph_width(char32_t glyph) {
  const utf8proc_property_t& unicode = *utf8proc_get_property(static_cast<utf8proc_int32_t>(glyph));
  const auto width = static_cast<int>(unicode.charwidth);
  // Terminals join the letters of a Korean syllable as they do accents, and give a spacing mark a column.
  const bool joins = unicode.category == UTF8PROC_CATEGORY_MN || unicode.category == UTF8PROC_CATEGORY_ME ||
                     unicode.boundclass == UTF8PROC_BOUNDCLASS_V ||
                     unicode.boundclass == UTF8PROC_BOUNDCLASS_T;
  if (unicode.category == UTF8PROC_CATEGORY_MC) return std::max(1, width);
  // Invisible ones change the width or the order of their neighbours in some terminals.
  if (joins) return unicode.ignorable != 0 ? -1 : 0;
  return width == 0 || unicode.category == UTF8PROC_CATEGORY_CN ? -1 : width;
}

char ascii_glyph(char32_t glyph) {
  if (glyph >= U' ' && glyph < 0x7f) return static_cast<char>(glyph);
  const std::size_t place = kOwnGlyphs.find(glyph);
  return place == std::u32string_view::npos ? '?' : kTheirAscii[place];
}

char32_t block_from_left(int eighths) {
  return U'█' + 8 - std::clamp(eighths, 1, 8);
}

char32_t block_from_below(int eighths) {
  return U'█' - 8 + std::clamp(eighths, 1, 8);
}

}  // namespace rsvp::ui
