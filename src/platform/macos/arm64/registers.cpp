#include "platform/macos/registers.h"

#include "platform/macos/mach/ports.h"

namespace rsvp::macos {

std::optional<Registers> registers_of(thread_act_t thread) {
  const auto state = ask<arm_thread_state64_t>(thread_get_state, thread, ARM_THREAD_STATE64);
  if (!state) return std::nullopt;
  Registers registers;
  for (unsigned x = X0; x < X29; ++x) registers.set(static_cast<Register>(x), state->__x[x]);
  // Any of these four may be signed if the thread runs arm64e code, as Apple's libraries are.
  registers.set(X29, without_signature(arm_thread_state64_get_fp(*state)));
  registers.set(X30, without_signature(arm_thread_state64_get_lr(*state)));
  registers.set(Sp, without_signature(arm_thread_state64_get_sp(*state)));
  registers.set(Pc, without_signature(arm_thread_state64_get_pc(*state)));
  return registers;
}

std::optional<long> system_call_at(const Registers& registers, const TaskMemory& memory) {
  constexpr std::uint32_t kSupervisorCall = 0xd4001001;  // svc #0x80
  if (memory.value_at<std::uint32_t>({registers[Pc] - 4}) != kSupervisorCall) return std::nullopt;
  return static_cast<std::int32_t>(registers[X16]);
}

}  // namespace rsvp::macos
