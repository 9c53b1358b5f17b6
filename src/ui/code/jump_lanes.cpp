#include "ui/code/jump_lanes.h"

#include <algorithm>
#include <bit>
#include <map>

namespace rsvp::ui {
namespace {

// A line that is longer than a few screens cannot be followed by eye.
constexpr std::size_t kLongestDrawnJump = 400;

struct JumpGroup {
  std::size_t target = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  std::vector<std::size_t> sources;
};

void place_group(const JumpGroup& group, std::vector<JumpLanes>& lanes) {
  std::uint8_t taken = 0;
  for (std::size_t index = group.first; index <= group.last; ++index)
    taken |= lanes[index].above | lanes[index].below;
  const int lane = std::countr_one(taken);
  if (lane >= kMaxJumpLanes) return;
  for (std::size_t index = group.first; index < group.last; ++index) {
    lanes[index].below |= 1U << lane;
    lanes[index + 1].above |= 1U << lane;
  }
  lanes[group.target].arrives_by = static_cast<std::int16_t>(lane);
  for (const std::size_t source : group.sources) lanes[source].leaves_by = static_cast<std::int16_t>(lane);
}

}  // namespace

const Instruction* instruction_at(const Disassembly& code, ModuleAddress address) {
  const auto after = std::ranges::upper_bound(code.instructions, address, {}, &Instruction::address);
  return after != code.instructions.begin() && std::prev(after)->holds(address) ? &*std::prev(after)
                                                                                : nullptr;
}

std::vector<JumpLanes> jump_lanes_of(const Disassembly& code) {
  std::vector<JumpLanes> lanes(code.instructions.size());
  std::map<std::size_t, JumpGroup> by_target;
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const Instruction& jump = code.instructions[index];
    const Instruction* goal =
        jump.kind == Instruction::Kind::Jump && jump.target ? instruction_at(code, *jump.target) : nullptr;
    if (goal == nullptr) continue;
    const auto target = static_cast<std::size_t>(goal - code.instructions.data());
    lanes[target].is_target = true;
    if (std::max(index, target) - std::min(index, target) > kLongestDrawnJump) continue;
    JumpGroup& group = by_target.try_emplace(target, JumpGroup{target, target, target}).first->second;
    group.first = std::min(group.first, index);
    group.last = std::max(group.last, index);
    group.sources.push_back(index);
  }
  std::vector<const JumpGroup*> groups;
  groups.reserve(by_target.size());
  for (const auto& [target, group] : by_target) groups.push_back(&group);
  std::ranges::stable_sort(groups, {}, [](const JumpGroup* group) { return group->last - group->first; });
  for (const JumpGroup* group : groups) place_group(*group, lanes);
  return lanes;
}

}  // namespace rsvp::ui
