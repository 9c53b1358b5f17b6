#include "symbols/function_search.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>
#include <set>
#include <utility>

#include "base/text.h"
#include "symbols/demangle/symbol_name.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxNamesCompared = 5000;
constexpr std::size_t kMaxSuggestions = 3;
constexpr std::size_t kMaxTypos = 2;

// The last identifier outside brackets, which a mangled symbol has too. Filtering by it avoids nearly all
// demangling. It may be empty.
std::string_view last_identifier_of(std::string_view name) {
  const auto is_in_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  std::string_view last;
  int depth = 0;
  for (std::size_t at = 0; at < name.size();) {
    const std::string_view rest = name.substr(at);
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_in_word));
    if (word == "operator") break;
    if (depth == 0 && !word.empty() && word != "const" && word != "volatile" && word != "std") last = word;
    if (std::string_view("(<{[").find(rest[0]) != std::string_view::npos) ++depth;
    if (std::string_view(")>}]").find(rest[0]) != std::string_view::npos) --depth;
    at += std::max<std::size_t>(1, word.size());
  }
  return last;
}

bool is_split_off(std::string_view symbol) {
  const std::string_view suffixes = symbol.substr(parts_of_symbol(symbol).base.size());
  return suffixes.find(".cold") != std::string_view::npos || suffixes.find(".part") != std::string_view::npos;
}

bool symbol_has_name(std::string_view symbol, std::string_view name) {
  if (symbol == name) return true;
  if (is_split_off(symbol)) return false;
  const FunctionName shown = name_of_symbol(symbol);
  return parts_of_symbol(symbol).base == name || shown.name == name || shown.full_name == name;
}

// The Levenshtein distance, ignoring case.
std::size_t typos_between(std::string_view first, std::string_view second) {
  std::vector<std::size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : first) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const bool differs = std::tolower(letter) != std::tolower(static_cast<unsigned char>(second[i - 1]));
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (differs ? 1 : 0)}));
    }
  }
  return row.back();
}

}  // namespace

FunctionSearch::FunctionSearch(const BinaryFile& binary, const std::string& path, const FileTree& tree)
    : binary_(binary), file_name_(file_name_of(path)), more_symbols_(binary.stripped_symbols(path, tree)) {}

void FunctionSearch::for_each_defined(const BinaryFile::VisitFunction& visit) const {
  const auto if_defined = [&](std::string_view symbol, CodeRange code) {
    if (code.begin.value != 0) visit(symbol, code);
  };
  binary_.for_each_function(if_defined);
  if (more_symbols_) more_symbols_->for_each_function(if_defined);
}

std::vector<CodeRange> FunctionSearch::named(std::string_view name) const {
  if (const auto code = unnamed_code(name)) return {*code};
  name = alternatives_in(name).front();
  const std::string_view word = last_identifier_of(name);
  std::vector<CodeRange> found;
  for_each_defined([&](std::string_view symbol, CodeRange code) {
    if (symbol.find(word) != std::string_view::npos && symbol_has_name(symbol, name) &&
        binary_.is_code(code.begin))
      found.push_back(code);
  });
  std::ranges::sort(found, {}, &CodeRange::begin);
  found.erase(std::ranges::unique(found, {}, &CodeRange::begin).begin(), found.end());
  return found;
}

std::optional<CodeRange> FunctionSearch::unnamed_code(std::string_view name) const {
  const std::string prefix = printable(file_name_) + "+0x";
  if (!name.starts_with(prefix)) return std::nullopt;
  ModuleAddress start;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data() + prefix.size(), end, start.value, 16).ptr != end) return std::nullopt;
  return binary_.function_starting_at(start);
}

std::vector<std::string> FunctionSearch::similar_to(std::string_view name) const {
  const std::string_view word = last_identifier_of(name);
  if (word.size() < 2) return {};
  // A typo leaves one half as it is.
  const std::string_view front = word.substr(0, word.size() / 2);
  const std::string_view back = word.substr(front.size());
  std::set<std::pair<std::size_t, std::string>> near;
  std::size_t compared = 0;
  for_each_defined([&](std::string_view symbol, CodeRange /*code*/) {
    const bool may_fit =
        symbol.find(front) != std::string_view::npos || symbol.find(back) != std::string_view::npos;
    if (!may_fit || is_split_off(symbol) || ++compared > kMaxNamesCompared) return;
    std::string shown = name_of_symbol(symbol).name;
    const std::size_t typos = typos_between(word, last_identifier_of(shown));
    if (typos <= std::min(kMaxTypos, word.size() / 3)) near.emplace(typos, std::move(shown));
  });
  std::vector<std::string> names;
  for (const auto& [typos, shown] : near) {
    if (names.size() < kMaxSuggestions) names.push_back(shown);
  }
  return names;
}

bool FunctionSearch::is_in_debug_data(std::string_view name) const {
  const std::string_view word = last_identifier_of(name);
  return !word.empty() && (more_symbols_ ? *more_symbols_ : binary_).debug_data_mentions(word);
}

}  // namespace rsvp
