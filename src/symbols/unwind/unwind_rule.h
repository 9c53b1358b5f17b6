#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "platform/cpu.h"

namespace rsvp {

// How to get from one instruction's frame to its caller's, reduced to what fits a cache. On x86-64, after
// `push %rbp; sub $16,%rsp`, the rule is base = rsp, offset = 32, return_address = -8, saved[0] = -16:
//
//   | caller's frame |
//   +----------------+ <- frame address (CFA) = base + offset = the caller's stack pointer
//   | return address |    CFA + return_address
//   | caller's rbp   |    CFA + saved[0]
//   | 16 bytes       |
//   +----------------+ <- rsp
struct UnwindRule {
  enum class Kind : std::uint8_t {
    Offsets,       // the fields below describe it
    FramePointer,  // there is no unwind data: the frame-pointer chain is all that is left
    Expression,    // it needs the full CfiRow
    Signal,        // the same, and the frame below was interrupted rather than making a call
    Entry,         // a thread, fiber or goroutine starts here
    AfterClone,    // Offsets for the thread that made the call, and Entry for the new one, whose result is 0
    Unknown,       // the code is known to switch stacks in a way that nothing describes
    SavedContext,  // a signal frame without expressions: kSignalContextRegisters lie at base + offset
    // With a link register, a frame may extend above its frame record.
    OffsetsWithInexactSp,    // Offsets, but the caller's stack pointer may lie above the frame address
    OffsetsWithFrameRecord,  // Offsets, and the frame pointer is known to point at its saved value
    StoredFrameAddress,      // Offsets, but base + offset only holds the frame address, less added_to_stored
    UnprovenFramePointer,    // FramePointer, in code that shows no sign of having set it up
    OtherStack,              // the frame pointer is this frame's, and may lead to another stack
    OtherStackWithoutFrame,  // the same, but the frame pointer is still the caller's
  };

  // Where a caller's value is: a distance from the frame address, or one of the constants below. Registers
  // that are not pushed may be saved at the far end of a large frame.
  using Place = std::conditional_t<kHasLinkRegister, std::int32_t, std::int16_t>;
  static constexpr Place kUnchanged = 0;
  static constexpr Place kLost = 1;

  // These places are for return addresses only. No slot of the stack has such a distance.
  static constexpr Place in_register(Register which) { return static_cast<Place>(which * 4 + 2); }
  static constexpr bool is_register(Place place) { return place % 4 == 2; }
  static constexpr Register register_at(Place place) { return static_cast<Register>(place / 4); }
  static constexpr Place kWhereCallLeftIt =
      kHasLinkRegister ? kLinkRegister.value_or(Register{}) * 4 + 2 : -8;

  Kind kind = Kind::FramePointer;
  Register base = kStackPointer;
  // Only a CPU with a link register has other values. The address may be signed wherever it is.
  Place return_address = kWhereCallLeftIt;
  std::int32_t offset = 0;
  std::array<Place, kCalleeSaved.size()> saved{};  // for each of kCalleeSaved
  std::int16_t added_to_stored = 0;
  bool is_inferred = false;  // from the instructions, so the return address that it leads to must be checked
};

}  // namespace rsvp
