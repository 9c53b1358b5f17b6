#include <algorithm>
#include <array>
#include <charconv>
#include <utility>
#include <vector>

#include "symbols/demangle/demangler.h"

// Rust's older mangling, which is C++'s with escapes and a hash. Names in the newer one stay as they are.
namespace rsvp {
namespace {

constexpr auto kRustEscapes = std::to_array<std::pair<std::string_view, std::string_view>>({{"..", "::"},
                                                                                            {"$SP$", "@"},
                                                                                            {"$BP$", "*"},
                                                                                            {"$RF$", "&"},
                                                                                            {"$LT$", "<"},
                                                                                            {"$GT$", ">"},
                                                                                            {"$LP$", "("},
                                                                                            {"$RP$", ")"},
                                                                                            {"$C$", ","}});

std::string without_rust_escapes(std::string_view part) {
  // An underscore keeps a part from starting with an escape.
  if (part.starts_with("_$")) part.remove_prefix(1);
  std::string text;
  while (!part.empty()) {
    const auto named = std::ranges::find_if(
        kRustEscapes, [&](const auto& escape) { return part.starts_with(escape.first); });
    unsigned code = 0;
    std::size_t size = 1;
    if (named != kRustEscapes.end()) {
      text += named->second;
      size = named->first.size();
    } else if (part.size() >= 5 && part.starts_with("$u") && part[4] == '$' &&
               std::from_chars(&part[2], &part[4], code, 16).ptr == &part[4] && code < 0x80) {
      text += static_cast<char>(code);
      size = 5;
    } else {
      text += part[0];
    }
    part.remove_prefix(size);
  }
  return text;
}

bool is_rust_hash(std::string_view part) {
  return part.size() == 17 && part[0] == 'h' &&
         part.find_first_not_of("0123456789abcdef", 1) == std::string_view::npos;
}

}  // namespace

std::optional<std::string> demangle_rust(std::string_view symbol) {
  if (!symbol.starts_with("_ZN")) return std::nullopt;
  symbol.remove_prefix(3);
  std::vector<std::string_view> parts;
  while (!symbol.starts_with('E')) {
    std::size_t length = 0;
    const char* end = std::from_chars(symbol.data(), symbol.data() + symbol.size(), length).ptr;
    symbol.remove_prefix(static_cast<std::size_t>(end - symbol.data()));
    if (length == 0 || length > symbol.size()) return std::nullopt;
    parts.push_back(symbol.substr(0, length));
    symbol.remove_prefix(length);
  }
  if (parts.size() < 2 || !is_rust_hash(parts.back())) return std::nullopt;
  parts.pop_back();
  std::string name;
  for (const std::string_view part : parts) name += (name.empty() ? "" : "::") + without_rust_escapes(part);
  return name;
}

}  // namespace rsvp
