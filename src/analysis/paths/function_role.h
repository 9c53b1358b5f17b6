#pragma once

#include "analysis/history/snapshot.h"

namespace rsvp {

// How much a function's name says about what a program was doing.
enum class FunctionRole : std::uint8_t {
  Telling,
  Unnamed,   // only a place in the program or a library
  Entry,     // main, and the stand-ins for missing callers
  Plumbing,  // the C library, a language's runtime or its standard containers
};

FunctionRole role_of(const Snapshot& snapshot, FunctionId function);

}  // namespace rsvp
