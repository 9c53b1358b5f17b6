#include "ui/functions/signature.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"

namespace rsvp::ui {
namespace {

// Their angles are not brackets. Longer ones come first.
constexpr auto kAngledOperators =
    std::to_array<std::string_view>({"operator<=>", "operator<<=", "operator>>=", "operator<<", "operator>>",
                                     "operator<", "operator>", "->"});
constexpr auto kOmittedNameParts =
    std::to_array<std::string_view>({"__cxx11::", "__1::", "[abi:cxx11]", "(anonymous namespace)::"});
constexpr auto kTemplatesWithDefaults = std::to_array<std::string_view>(
    {"std::vector", "std::deque", "std::list", "std::forward_list", "std::map", "std::multimap", "std::set",
     "std::multiset", "std::unordered_map", "std::unordered_set", "std::unique_ptr", "std::basic_string",
     "std::basic_string_view", "std::basic_istream", "std::basic_ostream"});
constexpr auto kDefaultArguments =
    std::to_array<std::string_view>({", std::allocator<", ", std::char_traits<", ", std::less<",
                                     ", std::hash<", ", std::equal_to<", ", std::default_delete<"});

// The length of the one that `text` starts with, or 0.
template <class Starts>
std::size_t known_start(std::string_view text, const Starts& starts) {
  const auto found =
      std::ranges::find_if(starts, [&](std::string_view start) { return text.starts_with(start); });
  return found == starts.end() ? 0 : found->size();
}

// An operator, or else one byte.
std::string_view first_piece(std::string_view text) {
  return text.substr(0, std::max<std::size_t>(1, known_start(text, kAngledOperators)));
}

int nesting_step(std::string_view piece) {
  if (piece == "<" || piece == "(") return 1;
  return piece == ">" || piece == ")" ? -1 : 0;
}

// Up to the comma or the bracket that ends it.
std::string_view first_argument(std::string_view text) {
  std::size_t end = 0;
  for (int depth = 0; end < text.size();) {
    const std::string_view piece = first_piece(text.substr(end));
    depth += nesting_step(piece);
    if (depth < 0 || (depth == 0 && piece == ",")) break;
    end += piece.size();
  }
  return text.substr(0, end);
}

std::string without_defaults(std::string_view name) {
  constexpr std::string_view kLongString = "std::basic_string<char>";
  std::string tidy;
  std::vector<bool> has_defaults{false};  // for each open bracket
  while (!name.empty()) {
    std::size_t omitted = name.starts_with(" >") ? 1 : known_start(name, kOmittedNameParts);
    if (has_defaults.back() && known_start(name, kDefaultArguments) > 0)
      omitted = 1 + first_argument(name.substr(1)).size();
    name.remove_prefix(omitted);
    if (omitted > 0) continue;

    const std::string_view piece = first_piece(name);
    const auto opens = [&](std::string_view owner) { return piece == "<" && tidy.ends_with(owner); };
    if (nesting_step(piece) > 0) has_defaults.push_back(std::ranges::any_of(kTemplatesWithDefaults, opens));
    if (nesting_step(piece) < 0 && has_defaults.size() > 1) has_defaults.pop_back();
    tidy += piece;
    name.remove_prefix(piece.size());
    if (tidy.ends_with(kLongString))
      tidy.replace(tidy.size() - kLongString.size(), kLongString.size(), "std::string");
  }
  return tidy;
}

// Visits each piece with its template depth. A bracket has the depth outside it.
template <class Visit>
void for_each_piece(std::string_view name, Visit visit) {
  for (std::size_t depth = 0; !name.empty();) {
    const std::string_view piece = first_piece(name);
    if (piece == ">" && depth > 0) --depth;
    visit(piece, depth);
    if (piece == "<") ++depth;
    name.remove_prefix(piece.size());
  }
}

}  // namespace

std::string fit_signature(std::string_view full_name, int columns) {
  const std::string tidy = without_defaults(full_name);
  struct Level {
    std::size_t bytes = 0;
    std::size_t lists = 0;  // that open in it
  };
  std::vector<Level> levels(1);
  for_each_piece(tidy, [&](std::string_view piece, std::size_t depth) {
    levels.resize(std::max(levels.size(), depth + 1));
    levels[depth].bytes += piece.size();
    if (piece == "<") ++levels[depth].lists;
  });
  const auto space = static_cast<std::size_t>(std::max(columns, 0));
  std::size_t deepest = levels.size() - 1;
  for (std::size_t length = tidy.size(); deepest > 0 && length + levels[deepest].lists > space; --deepest)
    length -= levels[deepest].bytes;

  std::string fitted;
  for_each_piece(tidy, [&](std::string_view piece, std::size_t depth) {
    if (depth <= deepest) fitted += piece;
    if (depth == deepest && piece == "<") fitted += "…";
  });
  return fitted;
}

std::string differing_argument(std::string_view full_name, std::size_t shared_bytes, int columns) {
  // Lists that have closed before the difference belong to its argument.
  std::vector<std::size_t> starts{0};
  for (std::size_t at = 0; at < std::min(shared_bytes, full_name.size());) {
    const std::string_view piece = first_piece(full_name.substr(at));
    at += piece.size();
    if (nesting_step(piece) > 0) starts.push_back(at);
    if (nesting_step(piece) < 0 && starts.size() > 1) starts.pop_back();
    if (piece == ",") starts.back() = at;
  }
  std::string_view argument = starts.size() > 1 ? first_argument(full_name.substr(starts.back())) : "";
  argument.remove_prefix(std::min(argument.size(), argument.find_first_not_of(' ')));
  argument = argument.substr(0, argument.find_last_not_of(' ') + 1);
  return keep_start(fit_signature(argument, columns), static_cast<std::size_t>(std::max(columns, 0)));
}

}  // namespace rsvp::ui
