#include "symbols/jit/jit_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"

namespace rsvp {
namespace {

constexpr auto kV8Kinds = std::to_array<std::string_view>(
    {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"});
constexpr auto kV8PlaceStarts = std::to_array<std::string_view>({" /", " file:", " node:", " http", " :"});
constexpr auto kWasmTiers = std::to_array<std::string_view>({"-liftoff", "-turbofan"});

NamedFrame jit_frame(std::string_view name, std::string_view full_name) {
  return {.identity = std::string(full_name), .name = printable(name), .full_name = printable(full_name)};
}

// ~ is the interpreter, and ^, + and * are the compilers. A ' follows if the code is for one closure, and an
// o comes first if it is entered in the middle of a loop.
std::string_view without_v8_tier(std::string_view name) {
  if (name.starts_with("o+") || name.starts_with("o*")) name.remove_prefix(1);
  name.remove_prefix(std::min(name.size(), name.find_first_not_of("~^+*'")));
  for (const std::string_view tier : kWasmTiers) {
    if (name.ends_with(tier)) name.remove_suffix(tier.size());
  }
  return name;
}

// As in "JS:*get size /app/main.js:3:13". Both the name and the path can have spaces.
std::optional<NamedFrame> v8_frame(std::string_view listed) {
  const auto kind = std::ranges::find_if(kV8Kinds, [&](auto start) { return listed.starts_with(start); });
  if (kind == kV8Kinds.end()) return std::nullopt;
  const std::string_view function = without_v8_tier(listed.substr(kind->size()));
  if (function.empty()) return std::nullopt;
  std::size_t space = function.rfind(' ');
  for (const std::string_view start : kV8PlaceStarts) space = std::min(space, function.find(start));
  if (space != 0) return jit_frame(function.substr(0, space), function);
  const std::string_view place = function.substr(1);
  return jit_frame(fmt::format("(anonymous) {}", file_name_of(place)), fmt::format("(anonymous) {}", place));
}

// As the JVM's "int app.Grid.sum(int[])", and .NET's "int32 [app] App.Grid::Sum(int32[])[OptimizedTier1]".
std::optional<NamedFrame> method_frame(std::string_view listed) {
  if (const std::size_t tier = listed.rfind(")["); tier != std::string_view::npos && listed.ends_with(']'))
    listed = listed.substr(0, tier + 1);
  if (!listed.ends_with(')') || listed.starts_with("RegExp")) return std::nullopt;

  // The name is the last word before the parameters, without the type arguments of its class.
  std::string name;
  bool has_return_type = false;
  int depth = 0;
  for (const char letter : listed.substr(0, listed.find('('))) {
    if (letter == '[') ++depth;
    if (depth == 0 && letter == ' ') {
      name.clear();
      has_return_type = true;
    } else if (depth == 0) {
      name += letter;
    }
    if (letter == ']') --depth;
  }
  if (!has_return_type || name.find_first_of(".:") == std::string::npos) return std::nullopt;
  return jit_frame(name, listed);
}

}  // namespace

NamedFrame frame_of_jit_name(std::string_view listed) {
  if (auto frame = v8_frame(listed)) return *frame;
  if (auto frame = method_frame(listed)) return *frame;
  return jit_frame(listed, listed);
}

}  // namespace rsvp
