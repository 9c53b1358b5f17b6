#include "symbols/elf/go/stack_switches.h"

#include <algorithm>
#include <functional>

#include "symbols/elf/elf_cpu.h"

namespace rsvp {
namespace {

// Only the runtime switches stacks, and its code lies together.
constexpr std::uint64_t kMaxGoRuntimeBytes = 1U << 20U;
constexpr std::size_t kGoDirectCallBytes = 5;
constexpr std::size_t kMaxGoSwitchAnswers = 10'000;

}  // namespace

const std::vector<GoStackSwitches::Call>& GoStackSwitches::calls_of(ModuleAddress function) {
  const auto [entry, is_new] = calls_.try_emplace(function);
  std::vector<Call>& calls = entry->second;
  if (!is_new) return calls;
  const ModuleAddress first = function - std::min(function - table_.text_start(), kMaxGoRuntimeBytes);
  for_each_direct_call(slice(elf_.bytes_at(first), 0, 2 * kMaxGoRuntimeBytes), first,
                       [&](ModuleAddress after, ModuleAddress callee) {
                         const auto place = callee == function ? table_.place_of(after - 1) : std::nullopt;
                         if (!place) return;
                         const ModuleAddress previous = calls.empty() ? first : calls.back().lead_up.end;
                         calls.push_back({place->code.begin, {std::max(place->code.begin, previous), after}});
                       });
  return calls;
}

// By a `lea` relative to the instruction pointer: of the function itself if it is a closure, and otherwise of
// a word that points to it.
bool GoStackSwitches::refers_to(CodeRange code, ModuleAddress function) const {
  const Bytes bytes = slice(elf_.bytes_at(code.begin), 0, code.size());
  for (std::size_t at = 0; at + 6 <= bytes.size(); ++at) {
    if ((value_at<std::uint16_t>(bytes, at) & 0xc7ffU) != 0x058dU) continue;
    const std::int64_t distance = value_at<std::int32_t>(bytes, at + 2);
    const ModuleAddress target = code.begin + at + 6 + static_cast<std::uint64_t>(distance);
    if (target == function || value_at<std::uint64_t>(elf_.bytes_at(target), 0) == function.value)
      return true;
  }
  return false;
}

std::optional<ModuleAddress> GoStackSwitches::return_address(ModuleAddress in_switch, ModuleAddress in_callee,
                                                             ModuleAddress return_to_outer) {
  if (answers_.size() >= kMaxGoSwitchAnswers) answers_.clear();
  const auto [answer, is_new] = answers_.try_emplace({in_switch, in_callee, return_to_outer});
  const auto function = is_new ? table_.place_of(in_switch) : std::nullopt;
  if (!function) return answer->second;

  std::vector<Call> calls = calls_of(function->code.begin);
  // A clue that fits no call says nothing: a wrapper may have passed the call on.
  const auto narrow = [&](const auto& fits) {
    if (std::ranges::any_of(calls, fits)) std::erase_if(calls, std::not_fn(fits));
  };
  const ModuleAddress outer_call = return_to_outer - kGoDirectCallBytes;
  for_each_direct_call(
      slice(elf_.bytes_at(outer_call), 0, kGoDirectCallBytes), outer_call,
      [&](ModuleAddress after, ModuleAddress caller) {
        narrow([&](const Call& call) { return after == return_to_outer && call.function == caller; });
      });
  if (const auto callee = calls.size() > 1 ? table_.place_of(in_callee) : std::nullopt)
    narrow([&](const Call& call) { return refers_to(call.lead_up, callee->code.begin); });
  if (calls.size() == 1) answer->second = calls.front().lead_up.end;
  return answer->second;
}

}  // namespace rsvp
