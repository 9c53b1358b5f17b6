#pragma once

#include <cstdint>
#include <optional>

#include "symbols/macho/unwind/prologue_analysis.h"

namespace rsvp {

// One word that describes the frame in a function's body. What the bits mean depends on the CPU.
struct CompactFrame {
  std::uint32_t bits = 0;  // zero says nothing

  unsigned field(unsigned lowest_bit, unsigned width) const {
    return (bits >> lowest_bit) & ((1U << width) - 1);
  }
  unsigned mode() const { return field(24, 4); }
};

// Looks in an __unwind_info section for the code at this distance from the file's header.
CompactFrame compact_frame_at(Bytes section, std::uint64_t code_offset);

// Empty where it says nothing, or leaves that to DWARF. `function` is empty if its start is unknown. Each
// CPU's folder defines it.
std::optional<StackFrameShape> shape_of_body(CompactFrame frame, Bytes function);

}  // namespace rsvp
