#pragma once

#include <cstddef>

#include "symbols/byte_reader.h"
#include "symbols/unwind/unwind_rule.h"

namespace rsvp {

// For an innermost frame in code that has no unwind data and keeps frame pointers. In a leaf, a prologue or
// an epilogue the frame pointer is the caller's, which the instructions at `offset` and around it show. If
// they show nothing, the kind is FramePointer. Each CPU's folder defines it.
UnwindRule rule_from_code(Bytes code, std::size_t offset);

}  // namespace rsvp
