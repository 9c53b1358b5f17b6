#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rsvp {

// What compilers add to a function's symbol. All are views of the symbol's start.
struct SymbolParts {
  // Without the suffixes of parts and clones, such as .cold and .isra.0.
  std::string_view original;
  // Also without those that keep static functions apart in link-time optimisation, such as .lto_priv.1.
  std::string_view base;
  bool is_clone = false;
};

SymbolParts parts_of_symbol(std::string_view symbol);

// Whether the name alone says that all copies are one function, as C++'s inline functions are.
bool names_one_function(std::string_view symbol);

// Both are printable, and empty only for an empty symbol.
struct FunctionName {
  std::string name;
  std::string full_name;
};

FunctionName name_of_symbol(std::string_view symbol);

// For a name that was never mangled.
FunctionName name_from_source(std::string_view full_name);

// For code that belongs to one of several functions, and nothing tells to which: "load or save".
FunctionName name_for_any_of(std::span<const FunctionName> functions);

// A demangled C++, Rust or Go name without its return type, template and function parameters, ABI tags, and
// anonymous or inline namespaces. Empty only if `name` is.
std::string short_name(std::string_view name);

}  // namespace rsvp
