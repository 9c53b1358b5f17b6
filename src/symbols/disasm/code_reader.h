#pragma once

#include "model/disassembly.h"
#include "platform/process/process.h"

namespace rsvp {

// Reads only the very build that was profiled. `target` must outlive the reader, and is null for a recording,
// whose paths are opened with the invoking user's rights. It keeps a few binaries open, and may be called
// from any thread.
CodeReader make_code_reader(const Process* target);

}  // namespace rsvp
