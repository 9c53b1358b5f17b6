#pragma once

#include <string>
#include <string_view>

// Shortens full C++ names for display. Copies and reports keep the exact name.
namespace rsvp::ui {

// Leaves out the standard library's default arguments and inline namespaces. While it is still too long, the
// innermost template arguments give way to "<…>". The result may be too long even so.
std::string fit_signature(std::string_view full_name, int columns);

// The argument of `full_name` in which it first differs from a name that shares its first `shared_bytes`.
// Empty if they differ outside all argument lists.
std::string differing_argument(std::string_view full_name, std::size_t shared_bytes, int columns);

}  // namespace rsvp::ui
