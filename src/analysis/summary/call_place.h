#pragma once

#include <span>
#include <vector>

#include "analysis/history/snapshot.h"

namespace rsvp {

// Code of the C library, a language's runtime or the kernel, or a placeholder such as [incomplete]. Its name
// does not tell what the program was doing.
bool is_system_code(const Snapshot& snapshot, FunctionId function);

// Where a stack leaves the program and its libraries for system code.
struct CallPlace {
  SourceFrame caller;  // its function is none if the stack has only system code
  FunctionId called;   // none if the stack ends in the caller
};

// Root first, with inlined functions and without placeholders.
std::vector<SourceFrame> source_frames_of(const Snapshot& snapshot, StackId stack);

CallPlace call_place_of(const Snapshot& snapshot, std::span<const SourceFrame> frames);

}  // namespace rsvp
