#include "platform/linux/call_sites.h"

#include <sys/syscall.h>

#include <cstring>

#include "platform/linux/cpu_abi.h"

namespace rsvp {

// A call whose number the code does not show is reported as a resumed one, which says as little.
std::optional<long> system_call_made_by(std::span<const std::byte> code) {
  const auto word_from_end = [&](std::size_t count) {
    std::uint32_t word = 0;
    if (count * sizeof word <= code.size())
      std::memcpy(&word, &code[code.size() - count * sizeof word], sizeof word);
    return word;
  };
  if (word_from_end(1) != kSystemCallInstruction) return std::nullopt;
  for (std::size_t count = 2; word_from_end(count) != 0 && word_from_end(count) != kSystemCallInstruction;
       ++count) {
    const std::uint32_t word = word_from_end(count);
    const long number = word >> 5U & 0xffffU;
    if ((word & 0x7fe0001fU) == 0x52800008U && may_block(number)) return number;  // mov x8, #number
  }
  return SYS_restart_syscall;
}

std::optional<long> number_of_call(long at_site, const Registers& registers) {
  if (registers.knows(kSystemCallNumberRegister)) {
    const long number = static_cast<std::int32_t>(registers[kSystemCallNumberRegister]);
    if (!is_resumed_call(number)) return number;
  }
  return is_resumed_call(at_site) ? std::nullopt : std::optional(at_site);
}

}  // namespace rsvp
