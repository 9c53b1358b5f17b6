#include "base/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>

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

}  // namespace

std::optional<DecodedCharacter> decode_utf8(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto bytes =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  if (bytes <= 0) return std::nullopt;
  return DecodedCharacter{static_cast<char32_t>(code), static_cast<std::size_t>(bytes)};
}

std::string encode_utf8(char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.data(),
          bytes.data() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data())};
}

std::string printable(std::string_view text) {
  // Most text is plain ASCII, and needs no decoding.
  std::string result(text.begin(), std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; }));
  text.remove_prefix(result.size());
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

std::size_t offset_of_character(std::string_view utf8, std::size_t index) {
  for (std::size_t offset = 0; offset < utf8.size(); ++offset) {
    if (!is_continuation(utf8[offset]) && index-- == 0) return offset;
  }
  return utf8.size();
}

void erase_last_character(std::string& utf8) {
  if (!utf8.empty()) utf8.erase(offset_of_character(utf8, text_length(utf8) - 1));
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

std::string keep_ends(std::string_view utf8, std::size_t length) {
  const std::size_t whole = text_length(utf8);
  if (whole <= length) return std::string(utf8);
  const std::size_t end = length / 2;
  return keep_start(utf8, length - end) + std::string(utf8.substr(offset_of_character(utf8, whole - end)));
}

std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view source_name_of(std::string_view path) {
  const std::string_view name = file_name_of(path);
  if (name == path || (name != "__init__.py" && name != "__main__.py")) return name;
  const std::size_t folder_end = path.size() - name.size() - 1;
  return path.substr(folder_end - file_name_of(path.substr(0, folder_end)).size());
}

bool is_packaged_path(std::string_view path) {
  return path.starts_with("/lib") || path.starts_with("/System/") ||
         (path.starts_with("/usr/") && !path.starts_with("/usr/local/"));
}

std::vector<std::string_view> alternatives_in(std::string_view name) {
  std::vector<std::string_view> alternatives;
  for (std::size_t end = 0; (end = name.find(kBetweenAlternatives)) != std::string_view::npos;) {
    alternatives.push_back(name.substr(0, end));
    name.remove_prefix(end + kBetweenAlternatives.size());
  }
  alternatives.push_back(name);
  return alternatives;
}

std::string_view take_word(std::string_view& text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\n'; };
  const auto* begin = std::ranges::find_if_not(text, is_space);
  const auto* end = std::find_if(begin, text.end(), is_space);
  text = {end, text.end()};
  return {begin, end};
}

}  // namespace rsvp
