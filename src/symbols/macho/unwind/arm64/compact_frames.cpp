#include "symbols/macho/unwind/compact_unwind.h"

namespace rsvp {

std::optional<StackFrameShape> shape_of_body(CompactFrame frame, Bytes /*function*/) {
  constexpr unsigned kFrameless = 2;
  constexpr unsigned kWithRecord = 4;
  if (frame.mode() == kFrameless)
    return StackFrameShape{-static_cast<std::int32_t>(frame.field(12, 12) * 16)};
  if (frame.mode() != kWithRecord) return std::nullopt;
  return StackFrameShape{.frame_pointer = -16, .callers_frame_pointer = -16, .return_address = -8};
}

}  // namespace rsvp
