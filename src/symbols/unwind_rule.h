#pragma once

#include <array>
#include <cstdint>

#include "platform/cpu.h"

namespace rsvp {

// How to get from one instruction's frame to its caller's, reduced to what fits a cache.
struct UnwindRule {
  enum class Kind : std::uint8_t {
    Offsets,       // the fields below describe it
    FramePointer,  // there is no unwind data: the frame-pointer chain is all that is left
    Complex,       // it takes DWARF expressions
    Signal,        // the same, and the frame below was interrupted rather than making a call
    Entry,         // a thread, fiber or goroutine starts here
    Unknown,       // the code is known to switch stacks in a way that nothing describes
  };
  static constexpr std::int16_t kUnchanged = 0;
  static constexpr std::int16_t kLost = 1;

  Kind kind = Kind::FramePointer;
  // The frame address (CFA) is base + offset. It is the caller's stack pointer, and the return address is in
  // the word below it.
  Register base = kStackPointer;
  std::int32_t offset = 0;
  // For each of kCalleeSaved: where the caller's value is, relative to the frame address; or a constant
  // above.
  std::array<std::int16_t, kCalleeSaved.size()> saved{};
};

}  // namespace rsvp
