#pragma once

#include <cstdint>
#include <vector>

#include "model/disassembly.h"

namespace rsvp::ui {

inline constexpr int kMaxJumpLanes = 6;

// The lines beside one instruction. All jumps to one target share a lane, and lane 0 is nearest to the code.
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

// One for each instruction. Short jumps get the inner lanes, and long ones none if all are taken.
std::vector<JumpLanes> jump_lanes_of(const Disassembly& code);

}  // namespace rsvp::ui
