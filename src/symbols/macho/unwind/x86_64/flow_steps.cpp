#include <utility>

#include "symbols/macho/unwind/prologue_analysis.h"
#include "symbols/macho/unwind/x86_64/instruction.h"

namespace rsvp {
namespace {

// As instructions number them.
constexpr unsigned kEncodedRsp = 4;
constexpr unsigned kEncodedRbp = 5;

std::optional<std::int32_t> distance_in(std::optional<unsigned> which, const StackFrameShape& shape) {
  if (which == kEncodedRsp) return shape.stack_pointer;
  return which == kEncodedRbp ? shape.frame_pointer : std::nullopt;
}

// The frame pointer counts only where it points at its saved value. Otherwise it is one register of many.
void assign(std::optional<unsigned> which, std::optional<std::int32_t> distance, StackFrameShape& shape) {
  if (which == kEncodedRsp) shape.stack_pointer = distance;
  if (which == kEncodedRbp)
    shape.frame_pointer = distance == shape.callers_frame_pointer ? distance : std::nullopt;
}

void push(bool is_frame_pointer, StackFrameShape& shape) {
  shape.stack_pointer = moved_by(shape.stack_pointer, -8);
  if (!is_frame_pointer || shape.callers_frame_pointer != UnwindRule::kUnchanged) return;
  const std::int32_t slot = shape.stack_pointer.value_or(INT32_MIN);
  shape.callers_frame_pointer =
      std::in_range<UnwindRule::Place>(slot) ? static_cast<UnwindRule::Place>(slot) : UnwindRule::kLost;
}

void pop(bool is_frame_pointer, StackFrameShape& shape) {
  if (is_frame_pointer) {
    // After a computed move of the stack pointer, this shows where it is again.
    if (shape.frame_pointer) shape.stack_pointer = std::exchange(shape.frame_pointer, std::nullopt);
    if (shape.stack_pointer == shape.callers_frame_pointer)
      shape.callers_frame_pointer = UnwindRule::kUnchanged;
  }
  shape.stack_pointer = moved_by(shape.stack_pointer, 8);
}

void apply_arithmetic(const x86::Instruction& instruction, StackFrameShape& shape) {
  constexpr unsigned kAdd = 0;
  constexpr unsigned kSubtract = 5;
  constexpr unsigned kCompare = 7;
  const unsigned opcode = instruction.opcode;
  const unsigned own = instruction.register_operand();
  const std::optional<unsigned> other = instruction.other_register();
  if (opcode == 0x89) return assign(other, distance_in(own, shape), shape);  // mov
  if (opcode == 0x8b) return assign(own, distance_in(other, shape), shape);
  if (opcode == 0x8d)  // lea
    return assign(own, moved_by(distance_in(instruction.base, shape), instruction.displacement), shape);

  const bool has_constant = opcode == 0x81 || opcode == 0x83;
  const unsigned operation = has_constant ? instruction.extension() : opcode >> 3U;
  if (operation >= kCompare) return;
  if (has_constant && (operation == kAdd || operation == kSubtract)) {
    const std::int64_t amount = operation == kAdd ? instruction.immediate : -instruction.immediate;
    assign(other, moved_by(distance_in(other, shape), amount), shape);
  } else if (has_constant || opcode % 8 == 1) {
    assign(other, std::nullopt, shape);
  } else if (opcode % 8 == 3) {
    assign(own, std::nullopt, shape);
  }
}

void apply_to_stack(const x86::Instruction& instruction, StackFrameShape& shape) {
  const unsigned opcode = instruction.opcode;
  const bool names_frame_pointer = instruction.register_in_opcode() == kEncodedRbp;
  if ((opcode & 0xf8U) == 0x50) return push(names_frame_pointer, shape);
  if ((opcode & 0xf8U) == 0x58) return pop(names_frame_pointer, shape);
  if (opcode == 0xc9) return pop(true, shape);  // leave
  if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c || (opcode == 0xff && instruction.extension() == 6))
    return push(false, shape);
  if (opcode == 0x8f || opcode == 0x9d) return pop(false, shape);
  if (instruction.is_wide()) apply_arithmetic(instruction, shape);
}

FlowStep flow_of(const x86::Instruction& instruction) {
  using enum FlowStep::Kind;
  const std::size_t size = instruction.size;
  const std::int64_t distance = static_cast<std::int64_t>(size) + instruction.immediate;
  const unsigned opcode = instruction.opcode;
  if (instruction.map == 1 && (opcode & 0xf0U) == 0x80) return {size, Branch, distance};
  if (instruction.map == 1 && (opcode == 0x0b || opcode == 0xb9)) return {size, Trap};
  if (instruction.map != 0) return {size};
  if ((opcode & 0xf0U) == 0x70 || (opcode & 0xfcU) == 0xe0) return {size, Branch, distance};
  if (opcode == 0xe9 || opcode == 0xeb) return {size, Jump, distance};
  if (opcode == 0xff && instruction.extension() == 4) return {size, Jump};
  if (opcode == 0xe8 || (opcode == 0xff && instruction.extension() == 2)) return {size, Call};
  if (opcode == 0xc3 || opcode == 0xc2) return {size, Return};
  return {size, opcode == 0xcc || opcode == 0xf4 ? Trap : Plain};
}

}  // namespace

FlowStep step_over(Bytes code, StackFrameShape& shape) {
  const auto instruction = x86::instruction_at(code);
  if (!instruction) return {code.size(), FlowStep::Kind::Trap};
  if (instruction->map == 0) apply_to_stack(*instruction, shape);
  return flow_of(*instruction);
}

}  // namespace rsvp
