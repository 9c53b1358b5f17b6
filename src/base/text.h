#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rsvp {

struct DecodedCharacter {
  char32_t code = 0;
  std::size_t bytes = 0;
};

// The character that `text` starts with, or nothing if that is not well-formed UTF-8.
std::optional<DecodedCharacter> decode_utf8(std::string_view text);
std::string encode_utf8(char32_t code);

// Makes text safe for a terminal. Invalid bytes, control characters, line breaks and bidirectional marks
// become escapes such as \x1b.
std::string printable(std::string_view text);

// These count characters, not bytes. The offset of a character past the end is the text's size.
std::size_t text_length(std::string_view utf8);
std::size_t offset_of_character(std::string_view utf8, std::size_t index);
void erase_last_character(std::string& utf8);

// Shorten to at most `length` characters with an ellipsis. A qualified name or a path keeps its end.
std::string keep_start(std::string_view utf8, std::size_t length);
std::string keep_end(std::string_view utf8, std::size_t length);
// The ellipsis is in the middle. A command line keeps its program, and its last argument.
std::string keep_ends(std::string_view utf8, std::size_t length);

// What follows the last slash.
std::string_view file_name_of(std::string_view path);
// The same, but with its folder where every Python package has a file of that name.
std::string_view source_name_of(std::string_view path);

// Whether it is in a folder that belongs to the system and its packages.
bool is_packaged_path(std::string_view path);

inline constexpr std::string_view kBetweenAlternatives = " or ";
// The functions in a name such as "load or load_all", which stands for code that they share.
std::vector<std::string_view> alternatives_in(std::string_view name);

// Cuts the first word off `text`. Empty at its end.
std::string_view take_word(std::string_view& text);

}  // namespace rsvp
