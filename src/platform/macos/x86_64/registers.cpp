#include "platform/macos/registers.h"

#include "platform/macos/mach/ports.h"

namespace rsvp::macos {

std::optional<Registers> registers_of(thread_act_t thread) {
  const auto state = ask<x86_thread_state64_t>(thread_get_state, thread, x86_THREAD_STATE64);
  if (!state) return std::nullopt;
  const std::array<std::uint64_t, kRegisterCount> in_dwarf_order{
      state->__rax, state->__rdx, state->__rcx, state->__rbx, state->__rsi, state->__rdi,
      state->__rbp, state->__rsp, state->__r8,  state->__r9,  state->__r10, state->__r11,
      state->__r12, state->__r13, state->__r14, state->__r15, state->__rip};
  Registers registers;
  for (unsigned each = 0; each < kRegisterCount; ++each)
    registers.set(static_cast<Register>(each), in_dwarf_order.at(each));
  return registers;
}

std::optional<long> system_call_at(const Registers& registers, const TaskMemory& memory) {
  constexpr std::uint16_t kSyscall = 0x050f;
  // The number's top byte says whose call it is.
  constexpr std::uint64_t kMachClass = 1;
  if (memory.value_at<std::uint16_t>({registers[Rip] - 2}) != kSyscall) return std::nullopt;
  const auto number = static_cast<long>(registers[Rax] & 0xffffffU);
  return registers[Rax] >> 24U == kMachClass ? -number : number;
}

}  // namespace rsvp::macos
