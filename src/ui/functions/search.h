#pragma once

#include <string_view>

namespace rsvp::ui {

// Where `word` is in `text`, whatever the case of its ASCII letters; npos if nowhere.
std::size_t find_word(std::string_view text, std::string_view word);

// Whether each of the words is in one of the two texts.
bool has_words(std::string_view first, std::string_view second, std::string_view words);

}  // namespace rsvp::ui
