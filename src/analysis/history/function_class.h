#pragma once

#include <cstdint>

#include "model/code.h"

namespace rsvp {

// How much a function's name says about what a program was doing.
enum class FunctionRole : std::uint8_t {
  Entry,  // main, and the placeholders for missing callers
  Named,
  Unnamed,  // only an address in the program or a library
  Runtime,  // the C library, a language's runtime or its standard containers
};

// All that analysis concludes from a function's name and module. It is worked out once, when the function is
// named, and nothing else looks into names.
struct FunctionClass {
  FunctionRole role = FunctionRole::Entry;
  bool is_in_c_library = false;
  bool is_lambda = false;
  bool interprets_python = false;
  bool is_internal = false;        // unnamed, or a name that only its library uses
  bool waits_for_display = false;  // to take a frame or answer a request, even if it does so in poll
  bool locks_mutex = false;        // or a reader-writer lock
  bool joins_thread = false;
  bool has_no_timeout = false;  // only another thread can end its wait
};

FunctionClass classify(const Function& function, const Module& module);

}  // namespace rsvp
