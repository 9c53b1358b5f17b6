#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace rsvp {
namespace {

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U;
}

bool steers_display(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool marks_direction = code == 0x61c || code == 0x200e || code == 0x200f;
  return control || breaks_or_reorders || marks_direction;
}

std::size_t offset_of_character(std::string_view utf8, std::size_t index) {
  for (std::size_t offset = 0; offset < utf8.size(); ++offset) {
    if (!is_continuation(utf8[offset]) && index-- == 0) return offset;
  }
  return utf8.size();
}

}  // namespace

std::optional<DecodedCharacter> decode_utf8(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return DecodedCharacter{lead, 1};
  if (lead < 0xc2 || lead > 0xf4) return std::nullopt;

  const std::size_t bytes = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
  if (text.size() < bytes) return std::nullopt;
  char32_t code = lead & (0x7fU >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!is_continuation(byte)) return std::nullopt;
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  const bool overlong = (bytes == 3 && code < 0x800) || (bytes == 4 && code < 0x10000);
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  if (overlong || surrogate || code > 0x10ffff) return std::nullopt;
  return DecodedCharacter{code, bytes};
}

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto character = decode_utf8(text);
    const std::string_view bytes = text.substr(0, character ? character->bytes : 1);
    if (character && !steers_display(character->code)) {
      result += bytes;
    } else {
      for (const char byte : bytes) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(bytes.size());
  }
  return result;
}

std::size_t text_length(std::string_view utf8) {
  return utf8.size() - static_cast<std::size_t>(std::ranges::count_if(utf8, is_continuation));
}

std::string keep_start(std::string_view utf8, std::size_t length) {
  if (text_length(utf8) <= length) return std::string(utf8);
  if (length == 0) return {};
  return fmt::format("{}…", utf8.substr(0, offset_of_character(utf8, length - 1)));
}

std::string keep_end(std::string_view utf8, std::size_t length) {
  const std::size_t whole = text_length(utf8);
  if (whole <= length) return std::string(utf8);
  if (length == 0) return {};
  return fmt::format("…{}", utf8.substr(offset_of_character(utf8, whole - length + 1)));
}

std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace rsvp
