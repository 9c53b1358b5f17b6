#include "symbols/macho/unwind/compact_unwind.h"

namespace rsvp {
namespace {

constexpr unsigned kWithFramePointer = 1;
constexpr unsigned kSmallFrameless = 2;
constexpr unsigned kLargeFrameless = 3;
constexpr unsigned kMaxCompactPushes = 6;

// Where a frameless function has pushed the frame pointer. The order of its pushes, from the last one, is a
// number whose digits each choose among the registers that are left.
UnwindRule::Place pushed_frame_pointer(CompactFrame frame) {
  std::vector<Register> left{Rbx, R12, R13, R14, R15, Rbp};
  const unsigned count = std::min(frame.field(10, 3), kMaxCompactPushes);
  unsigned order = frame.field(0, 10);
  for (unsigned push = 0; push < count; ++push) {
    unsigned weight = 1;
    for (unsigned later = push + 1; later < count; ++later) weight *= kMaxCompactPushes - later;
    const unsigned choice = order / weight;
    order %= weight;
    if (choice >= left.size()) break;
    if (left[choice] == Rbp) return static_cast<UnwindRule::Place>(-8 * static_cast<int>(count - push + 1));
    left.erase(left.begin() + choice);
  }
  return UnwindRule::kUnchanged;
}

}  // namespace

std::optional<StackFrameShape> shape_of_body(CompactFrame frame, Bytes function) {
  if (frame.mode() == kWithFramePointer)
    return StackFrameShape{.frame_pointer = -16, .callers_frame_pointer = -16};
  if (frame.mode() != kSmallFrameless && frame.mode() != kLargeFrameless) return std::nullopt;

  std::int64_t frame_bytes = frame.field(16, 8) * 8;
  if (frame.mode() == kLargeFrameless) {
    // The size is then the operand of an instruction, and the field says where that is.
    if (function.empty()) return StackFrameShape{.stack_pointer = std::nullopt};
    frame_bytes =
        std::int64_t{value_at<std::uint32_t>(function, frame.field(16, 8))} + (frame.field(13, 3) * 8);
  }
  return StackFrameShape{.stack_pointer = moved_by(0, -frame_bytes),
                         .callers_frame_pointer = pushed_frame_pointer(frame)};
}

}  // namespace rsvp
