#include "ui/functions/search.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace rsvp::ui {

std::size_t find_word(std::string_view text, std::string_view word) {
  const auto found = std::ranges::search(
      text, word, [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
  return found.empty() ? std::string_view::npos : static_cast<std::size_t>(found.begin() - text.begin());
}

bool has_words(std::string_view first, std::string_view second, std::string_view words) {
  constexpr std::size_t kNowhere = std::string_view::npos;
  for (std::string_view word = take_word(words); !word.empty(); word = take_word(words)) {
    if (find_word(first, word) == kNowhere && find_word(second, word) == kNowhere) return false;
  }
  return true;
}

}  // namespace rsvp::ui
