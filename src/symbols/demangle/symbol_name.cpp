#include "symbols/demangle/symbol_name.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "symbols/demangle/demangler.h"

namespace rsvp {
namespace {

constexpr auto kCloneSuffixes = std::to_array<std::string_view>(
    {".cold", ".part", ".isra", ".constprop", ".localalias", ".specialized", ".clone"});
constexpr auto kDistinguishingSuffixes = std::to_array<std::string_view>({".lto_priv", ".llvm", ".__uniq"});

std::string_view without_number(std::string_view symbol) {
  const std::size_t last = symbol.find_last_not_of("0123456789");
  const bool numbered = last != std::string_view::npos && last > 0 && last + 1 < symbol.size();
  return numbered && symbol[last] == '.' ? symbol.substr(0, last) : symbol;
}

template <std::size_t Count>
bool remove_suffix(std::string_view& symbol, const std::array<std::string_view, Count>& suffixes) {
  const std::string_view stem = without_number(symbol);
  for (const std::string_view suffix : suffixes) {
    if (stem.size() <= suffix.size() || !stem.ends_with(suffix)) continue;
    symbol = stem.substr(0, stem.size() - suffix.size());
    return true;
  }
  return false;
}

std::string alternatives_of(std::span<const FunctionName> functions, std::string FunctionName::* part,
                            std::size_t at_most) {
  std::vector<std::string_view> listed;
  std::string text;
  for (const FunctionName& function : functions) {
    if (std::ranges::find(listed, function.*part) != listed.end()) continue;
    if (!listed.empty()) text += kBetweenAlternatives;
    if (listed.size() == at_most) return text + "others";
    text += function.*part;
    listed.emplace_back(function.*part);
  }
  return text;
}

}  // namespace

FunctionName name_for_any_of(std::span<const FunctionName> functions) {
  return {alternatives_of(functions, &FunctionName::name, 3),
          alternatives_of(functions, &FunctionName::full_name, 16)};
}

SymbolParts parts_of_symbol(std::string_view symbol) {
  SymbolParts parts{.original = symbol, .base = symbol};
  if (symbol.find('.') == std::string_view::npos) return parts;
  while (true) {
    if (remove_suffix(parts.base, kCloneSuffixes)) {
      parts.original = parts.base;
      parts.is_clone = true;
    } else if (!remove_suffix(parts.base, kDistinguishingSuffixes)) {
      break;
    }
  }
  // LLVM also distinguishes static functions by a bare number. In main._omp_fn.1 it is part of the name.
  const std::string_view unnumbered = without_number(parts.base);
  if (unnumbered.find('.') == std::string_view::npos || unnumbered.ends_with('E')) parts.base = unnumbered;
  return parts;
}

bool names_one_function(std::string_view symbol) {
  if (!symbol.starts_with("_Z") || symbol.find("_GLOBAL__N") != std::string_view::npos) return false;
  // A static function's name has an L before its length.
  const auto marks_static = [](char first, char second) {
    return first == 'L' && second > '0' && second <= '9';
  };
  return std::ranges::adjacent_find(symbol, marks_static) == symbol.end();
}

FunctionName name_of_symbol(std::string_view symbol) {
  std::string_view base = parts_of_symbol(symbol).base;
  constexpr std::string_view kGlibcInternal = "__GI_";
  if (base.starts_with(kGlibcInternal) && base != kGlibcInternal) base.remove_prefix(kGlibcInternal.size());
  if (const auto rust = demangle_rust(base)) return name_from_source(*rust);

  // A suffix that is left, such as ._omp_fn.0, marks a function of its own.
  const std::string_view mangled = base.substr(0, base.find('.'));
  const std::string suffix(base.substr(mangled.size()));
  const auto cpp = demangle_cpp(mangled);
  if (!cpp) return {printable(base), printable(base)};
  return {printable(short_name(cpp->qualified_name) + suffix), printable(cpp->declaration + suffix)};
}

FunctionName name_from_source(std::string_view full_name) {
  return {printable(short_name(full_name)), printable(full_name)};
}

}  // namespace rsvp
