#pragma once

#include <cstdint>
#include <string_view>

namespace rsvp {

// A language's runtime, whose code needs other advice than that of a C compiler.
enum class Runtime : std::uint8_t { None, Jvm, Node, DotNet, LuaJit, Python, Go };

// By the name of an executable or a library, such as libjvm.so or python3.12.
Runtime runtime_of_file(std::string_view name);

// By a function that only this runtime has. It finds one that is linked into a program, as Go always is.
Runtime runtime_of_function(std::string_view name);

}  // namespace rsvp
