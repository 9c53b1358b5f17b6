#pragma once

#include <optional>
#include <string>
#include <string_view>

// A few hundred bytes of mangled name can stand for terabytes of text, so these bound both output and work.
// They are empty for a name that is beyond the bounds, or not of their language.
namespace rsvp {

struct DemangledCpp {
  std::string declaration;
  std::string qualified_name;  // without the return type and function parameters
};

std::optional<DemangledCpp> demangle_cpp(std::string_view symbol);

// Both manglings; without hashes.
std::optional<std::string> demangle_rust(std::string_view symbol);

}  // namespace rsvp
