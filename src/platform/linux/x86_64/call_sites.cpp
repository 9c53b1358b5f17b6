#include "platform/linux/call_sites.h"

#include <sys/syscall.h>

#include <cerrno>
#include <cstring>

namespace rsvp {

std::optional<long> system_call_made_by(std::span<const std::byte> code) {
  const std::string_view text(reinterpret_cast<const char*>(code.data()), code.size());
  if (!text.ends_with("\x0f\x05")) return std::nullopt;     // syscall
  if (text.ends_with("\x31\xc0\x0f\x05")) return SYS_read;  // xor %eax, %eax
  // The nearest `mov $number, %eax`. Other arguments are often loaded after it.
  std::uint32_t number = 0;
  for (std::size_t end = text.size() - 2; end > sizeof number; --end) {
    const std::size_t start = end - sizeof number - 1;
    const bool is_for_r8 = start > 0 && text[start - 1] == '\x41';
    if (text[start] != '\xb8' || is_for_r8) continue;
    std::memcpy(&number, &text[start + 1], sizeof number);
    // Zero is loaded for too many other reasons.
    if (number == SYS_read && end != text.size() - 2) break;
    if (may_block(number)) return number;
  }
  return std::nullopt;
}

std::optional<long> number_of_call(long at_site, const Registers& /*registers*/) {
  return at_site;
}

}  // namespace rsvp
