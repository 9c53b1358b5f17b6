#pragma once

#include <string>
#include <string_view>

namespace rsvp {

// A demangled C++, Rust or Go name without its return type, template and function parameters, ABI tags, and
// anonymous or inline namespaces. Empty only if `name` is.
std::string short_name(std::string_view name);

}  // namespace rsvp
