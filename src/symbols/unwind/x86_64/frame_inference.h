#pragma once

#include <optional>

#include "symbols/byte_reader.h"
#include "symbols/unwind/unwind_rule.h"

// Finds the frames of code that has no unwind data, by executing it symbolically. It needs no symbols. For a
// caller's frame, `offset` is that of the return address.
namespace rsvp::x86 {

// Follows the code ahead to a return, which shows where the caller's registers are.
std::optional<UnwindRule> rule_from_return(Bytes code, std::size_t offset, bool is_caller);

// For code that never returns. Looks for the function's start, and follows the code from there.
std::optional<UnwindRule> rule_from_prologue(Bytes code, std::size_t offset, bool is_caller);

}  // namespace rsvp::x86
