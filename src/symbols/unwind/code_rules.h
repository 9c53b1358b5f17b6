#pragma once

#include <cstddef>

#include "symbols/byte_reader.h"
#include "symbols/unwind/unwind_rule.h"

namespace rsvp {

// Each CPU's folder defines these.

// For an innermost frame in code that has no unwind data. In a leaf, a prologue or an epilogue the frame
// pointer is the caller's, which the instructions from `offset` on show. If they show nothing, the kind is
// FramePointer.
UnwindRule rule_from_code(Bytes code, std::size_t offset);

// Whether the bytes before `offset` can be read as a call.
bool may_follow_call(Bytes code, std::size_t offset);

}  // namespace rsvp
