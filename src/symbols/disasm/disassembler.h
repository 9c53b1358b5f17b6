#pragma once

#include <span>

#include "symbols/binary_code.h"

namespace rsvp {

inline constexpr std::size_t kMaxListedInstructions = 20'000;

// The functions that hold these addresses. Of too much code, it keeps what is nearest to the first one.
Disassembly disassemble(BinaryCode& binary, std::span<const ModuleAddress> addresses,
                        std::size_t max_instructions = kMaxListedInstructions);

}  // namespace rsvp
