#pragma once

#include "capture/process/loaded_binaries.h"

namespace rsvp {

struct ProcessContext;

// Looks for Python among all of a process's binaries, and tells the sources and the stack pipeline of a
// change.
void watch_for_python(ProcessContext& process, const LoadedBinaries::List& binaries);

}  // namespace rsvp
