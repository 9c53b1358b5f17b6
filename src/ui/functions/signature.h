#pragma once

#include <string>
#include <string_view>

// Makes the full names of C++ functions fit to be read. What is copied or reported stays exact.
namespace rsvp::ui {

// Leaves out the standard library's default arguments and inline namespaces. While it is still too long, the
// innermost template arguments give way to "<…>". The result may be too long even so.
std::string fit_signature(std::string_view full_name, int columns);

// The argument of `full_name` in which it first differs from another, with which it shares so many bytes.
// Empty if they differ outside all lists of arguments.
std::string differing_argument(std::string_view full_name, std::size_t shared_bytes, int columns);

}  // namespace rsvp::ui
