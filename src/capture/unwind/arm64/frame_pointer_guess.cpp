#include "capture/unwind/frame_pointer_guess.h"

#include "symbols/unwind/arm64/encoding.h"

namespace rsvp {

// The frame pointer is set from the stack pointer, which may then move on down.
std::vector<std::uint64_t> frame_pointer_distances(std::span<const std::byte> prologue,
                                                   const UnwindRule& /*rule*/) {
  std::vector<std::uint64_t> distances;
  for (std::size_t at = 0; at < prologue.size(); at += arm64::kInstructionBytes) {
    const arm64::Word word = arm64::Word::at(prologue, at);
    const auto added = arm64::constant_added_by(word);
    if (!added || word.source() != Sp) continue;
    if (distances.empty() && word.destination() == X29) {
      distances.push_back(static_cast<std::uint64_t>(*added));
    } else if (!distances.empty() && word.destination() == Sp && *added < 0) {
      distances.insert(distances.begin(), distances.front() + static_cast<std::uint64_t>(-*added));
    }
  }
  return distances;
}

}  // namespace rsvp
