#pragma once

#include <optional>
#include <vector>

#include "symbols/byte_reader.h"
#include "symbols/unwind/unwind_rule.h"

// Compact unwind data is true only where a function makes calls. Elsewhere its frame may be half made, or
// not yet or no longer there, which is found by following its code from the start.
namespace rsvp {

// Before one instruction. All distances count from the caller's stack pointer.
struct StackFrameShape {
  std::optional<std::int32_t> stack_pointer = -kBytesPushedByCall;
  std::optional<std::int32_t> frame_pointer;  // if it points into this frame
  UnwindRule::Place callers_frame_pointer = UnwindRule::kUnchanged;
  UnwindRule::Place return_address = UnwindRule::kWhereCallLeftIt;

  bool operator==(const StackFrameShape&) const = default;
  bool is_as_entered() const { return *this == StackFrameShape{}; }
  UnwindRule rule() const;
};

// Empty if it is unknown, or further than any frame reaches.
std::optional<std::int32_t> moved_by(std::optional<std::int32_t> distance, std::int64_t bytes);

struct FlowStep {
  enum class Kind : std::uint8_t { Plain, Call, Branch, Jump, Return, Trap };
  std::size_t size = 1;
  Kind kind = Kind::Plain;
  std::optional<std::int64_t> distance;  // to a target that the instruction itself gives, from its start
};

// Applies the instruction that the code starts with. Each CPU's folder defines it.
FlowStep step_over(Bytes code, StackFrameShape& shape);

class PrologueAnalysis {
 public:
  PrologueAnalysis() = default;
  explicit PrologueAnalysis(Bytes function);

  // Where an instruction starts, or at the last byte of a call. Null if no consistent path leads there.
  const StackFrameShape* shape_at(std::size_t offset) const;

 private:
  class Explorer;

  std::vector<StackFrameShape> shapes_;
  std::vector<std::uint32_t> numbers_;  // for each byte, its index in shapes_ plus 1, or 0
};

}  // namespace rsvp
