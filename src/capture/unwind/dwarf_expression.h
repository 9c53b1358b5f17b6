#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/address.h"
#include "platform/cpu.h"
#include "symbols/byte_reader.h"

namespace rsvp {

using ReadWord = std::function<std::optional<std::uint64_t>(Address)>;

// Evaluates a DWARF expression from unwind data, with `pushed` on its stack at the start. Empty if the
// expression is corrupt or does not end, or if it needs a register or a word that is unknown.
std::optional<std::uint64_t> evaluate_expression(Bytes expression, std::optional<std::uint64_t> pushed,
                                                 const Registers& registers, const ReadWord& read_word);

}  // namespace rsvp
