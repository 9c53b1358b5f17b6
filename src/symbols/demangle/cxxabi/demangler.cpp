#include "symbols/demangle/demangler.h"

#include <cxxabi.h>

#include <bit>
#include <charconv>
#include <cstdlib>
#include <memory>

#include "symbols/byte_reader.h"

// The C++ library's own demangler cannot be stopped, so it gets only names whose size is bounded beforehand.
namespace rsvp {
namespace {

constexpr std::size_t kMaxDeclarationBytes = 65536;
constexpr std::size_t kMaxSizeBits = 26;
// It recurses for each level of nesting, and on macOS a thread has half a megabyte of stack.
constexpr std::size_t kMaxMangledBytes = 2048;
constexpr std::string_view kFirstPart = "S_";

// The size of the reference to an earlier part or a template parameter, such as S1A_ or T_, that the text
// seems to start with; or else zero.
std::size_t reference_size(std::string_view text) {
  if (text[0] != 'S' && text[0] != 'T') return 0;
  const std::string_view digits = text[0] == 'S' ? "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ" : "0123456789L";
  const std::size_t end = text.find_first_not_of(digits, 1);
  return end != std::string_view::npos && text[end] == '_' ? end + 1 : 0;
}

// A reference at most doubles the text, and the expansion of a pack multiplies it by the pack's length. The
// first part holds no references, so those to it only add up.
bool prints_within_bounds(std::string_view symbol) {
  const auto length_bits = static_cast<std::size_t>(std::bit_width(symbol.size()));
  std::size_t doublings = 0;
  std::size_t copies = 0;
  std::size_t expansions = 0;
  std::size_t parameters = 0;
  for (std::string_view rest = symbol; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("Dp") || rest.starts_with("sp") || rest.starts_with("sZ")) ++expansions;
    if (reference_size(rest) == 0) continue;
    ++(rest.starts_with(kFirstPart) ? copies : doublings);
    if (rest[0] == 'T') ++parameters;
  }
  const std::size_t bits = length_bits + doublings + static_cast<std::size_t>(std::bit_width(copies));
  return bits + (parameters > 0 ? expansions * length_bits : 0) <= kMaxSizeBits;
}

// The size of the identifier, with its length, that starts at this place; or else 1.
std::size_t identifier_size(std::string_view symbol, std::size_t at) {
  std::size_t length = 0;
  const char* end = std::from_chars(symbol.data() + at, symbol.data() + symbol.size(), length).ptr;
  const auto digits = static_cast<std::size_t>(end - symbol.data()) - at;
  if (digits == 0) return 1;
  const std::string_view rest = symbol.substr(at + digits);
  // Numbers also end literals and the sizes of arrays, and count lambdas.
  const bool is_plain_number = length == 0 || length > rest.size() ||
                               (rest[0] == '_' && (symbol[at - 1] == 'A' || symbol[at - 1] == 'v')) ||
                               (rest[0] == 'E' && symbol.substr(0, at).rfind('L') + 3 >= at);
  return is_plain_number ? digits : digits + length;
}

// Points every reference at the first part. That garbles types, but not the function's own name.
std::string without_references(std::string_view symbol) {
  std::string result;
  for (std::size_t at = 0; at < symbol.size();) {
    const std::string_view rest = symbol.substr(at);
    const bool is_structor = (rest[0] == 'C' || rest[0] == 'D') && rest.size() > 1 && rest[1] <= '5';
    const std::size_t reference = reference_size(rest);
    const std::size_t size = reference > 0 ? reference : (is_structor ? 2 : identifier_size(symbol, at));
    result += reference > 0 ? kFirstPart : rest.substr(0, size);
    at += size;
  }
  return result;
}

std::optional<std::string> declaration_of(const std::string& symbol) {
  if (!prints_within_bounds(symbol)) return std::nullopt;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) return std::nullopt;
  const std::string_view whole(text.get());
  return std::string(whole.substr(0, kMaxDeclarationBytes)) +
         (whole.size() > kMaxDeclarationBytes ? "…" : "");
}

}  // namespace

std::optional<DemangledCpp> demangle_cpp(std::string_view symbol) {
  if (!symbol.starts_with("_Z") || symbol.size() > kMaxMangledBytes) return std::nullopt;
  if (const auto declaration = declaration_of(std::string(symbol)))
    return DemangledCpp{*declaration, *declaration};
  if (prints_within_bounds(symbol)) return std::nullopt;
  const auto garbled = declaration_of(without_references(symbol));
  return garbled ? std::optional(DemangledCpp{std::string(symbol), *garbled}) : std::nullopt;
}

}  // namespace rsvp
