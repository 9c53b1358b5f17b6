#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "symbols/unwind/unwind_rule.h"

namespace rsvp {

inline constexpr std::size_t kPrologueBytes = 192;

// The system does not report a blocked thread's frame pointer. But unless a function calls alloca, it lies a
// fixed distance above the stack pointer. Returns the distances that the prologue suggests, best first.
std::vector<std::uint64_t> frame_pointer_distances(std::span<const std::byte> prologue,
                                                   const UnwindRule& rule);

}  // namespace rsvp
