#pragma once

#include <span>

#include "symbols/binary_code.h"

namespace rsvp {

inline constexpr std::size_t kMaxListedInstructions = 20'000;

// The functions that hold these addresses. Past the limit, it keeps the code nearest to the first address.
Disassembly disassemble(BinaryCode& binary, std::span<const ModuleAddress> addresses,
                        std::size_t max_instructions = kMaxListedInstructions);

}  // namespace rsvp
