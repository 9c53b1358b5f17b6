#pragma once

#include <optional>

#include "capture/unwind/code_lookup.h"
#include "capture/unwind/stack_memory.h"
#include "platform/cpu.h"

namespace rsvp {

struct ExpressionStep {
  std::optional<Registers> caller;
  std::optional<Address> missing;           // a word that was needed and not copied
  std::optional<Address> stack_pointer_at;  // the word that held the caller's stack pointer, if one did
  Address highest_read;
};

// Steps through one frame that no simple rule describes, by evaluating its row of .eh_frame in full.
ExpressionStep step_by_expressions(const Registers& registers, CodeAddress at, const LoadedEhFrame& frame,
                                   const StackMemory& memory);

}  // namespace rsvp
