#include "capture/unwind/frame_pointer_guess.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace rsvp {

std::vector<std::uint64_t> frame_pointer_distances(std::span<const std::byte> prologue,
                                                   const UnwindRule& rule) {
  // The frame pointer points at its own saved value, and the other saved registers lie below that.
  const auto pushed =
      static_cast<std::uint64_t>(std::max(0, -*std::ranges::min_element(rule.saved) - rule.offset));

  // A large frame may be made a page at a time.
  std::vector<std::uint64_t> reserved;
  const std::string_view code(reinterpret_cast<const char*>(prologue.data()), prologue.size());
  for (std::size_t at = 0; at + 4 <= code.size(); ++at) {
    const std::string_view rest = code.substr(at);
    std::uint32_t bytes = 0;
    if (rest.starts_with("\x48\x83\xec")) bytes = static_cast<unsigned char>(rest[3]);  // sub $byte, %rsp
    if (rest.starts_with("\x48\x83\xc4\x80")) bytes = 128;                              // add $-128, %rsp
    if (rest.starts_with("\x48\x81\xec") && rest.size() >= 7) std::memcpy(&bytes, &rest[3], sizeof bytes);
    if (bytes > 0) reserved.push_back((reserved.empty() ? 0 : reserved.back()) + bytes);
  }
  if (reserved.empty()) reserved.push_back(0);

  std::vector<std::uint64_t> distances;
  // A push may stand for a small frame, or hold an argument.
  for (const std::uint64_t more : {0U, 8U, 16U}) {
    for (const std::uint64_t bytes : reserved) distances.push_back(pushed + bytes + more);
  }
  return distances;
}

}  // namespace rsvp
