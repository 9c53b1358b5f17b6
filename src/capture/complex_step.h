#pragma once

#include <memory>
#include <optional>

#include "capture/code_lookup.h"
#include "capture/stack_memory.h"
#include "platform/cpu.h"

struct unw_addr_space;

namespace rsvp {

struct ComplexStep {
  std::optional<Registers> caller;
  std::optional<Address> missing;           // a word that was needed and not copied
  std::optional<Address> stack_pointer_at;  // the word that held the caller's stack pointer, if one did
  Address highest_read;
};

// Steps through one frame that no simple rule describes, by having libunwind interpret its .eh_frame entry.
class ComplexStepper {
 public:
  ComplexStepper();

  ComplexStep step(const Registers& registers, CodeAddress at, const LoadedEhFrame& frame,
                   const StackMemory& memory) const;

 private:
  std::unique_ptr<unw_addr_space, void (*)(unw_addr_space*)> space_;
};

}  // namespace rsvp
