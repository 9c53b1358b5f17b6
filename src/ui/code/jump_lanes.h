#pragma once

#include <cstdint>
#include <vector>

#include "model/disassembly.h"

namespace rsvp::ui {

inline constexpr int kMaxJumpLanes = 6;

// The jump arrows beside one instruction. All jumps to one target form a group, which spans the rows from its
// first to its last instruction and shares one lane:
//
//   lane 1 0
//        +---  je   done
//        | +-> add  ...
//        | +-- jne  loop
//        +---> ret
//
// Groups are placed shortest first, each in the lowest lane that is free on all its rows. So nested loops
// nest, and two lines in one lane never touch. A very long jump, or one that finds no lane, has no line.
struct JumpLanes {
  static constexpr std::int16_t kNone = -1;

  std::uint8_t above = 0;  // a bit for each lane that comes in from the row above
  std::uint8_t below = 0;
  std::int16_t leaves_by = kNone;
  std::int16_t arrives_by = kNone;
  bool is_target = false;  // even if no lane was free
};

// The instruction that holds an address; null if none does.
const Instruction* instruction_at(const Disassembly& code, ModuleAddress address);

// One for each instruction.
std::vector<JumpLanes> jump_lanes_of(const Disassembly& code);

}  // namespace rsvp::ui
