#include <utility>

#include "symbols/disasm/decoder.h"
#include "symbols/macho/unwind/prologue_analysis.h"

namespace rsvp {
namespace {

x86_reg register_of(const cs_x86_op& operand) {
  return operand.type == X86_OP_REG ? operand.reg : X86_REG_INVALID;
}

std::optional<std::int32_t> distance_in(x86_reg which, const StackFrameShape& shape) {
  if (which == X86_REG_RSP) return shape.stack_pointer;
  return which == X86_REG_RBP ? shape.frame_pointer : std::nullopt;
}

// The frame pointer counts only where it points at its saved value. Otherwise it is one register of many.
void assign(x86_reg which, std::optional<std::int32_t> distance, StackFrameShape& shape) {
  if (which == X86_REG_RSP) shape.stack_pointer = distance;
  if (which == X86_REG_RBP)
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

void apply_to_stack(const cs_insn& instruction, StackFrameShape& shape) {
  const cs_x86& x86 = instruction.detail->x86;
  const x86_reg first = x86.op_count > 0 ? register_of(x86.operands[0]) : X86_REG_INVALID;
  const cs_x86_op& second = x86.operands[1];
  switch (instruction.id) {
    case X86_INS_PUSH:
    case X86_INS_PUSHFQ:
      return push(first == X86_REG_RBP, shape);
    case X86_INS_POP:
    case X86_INS_POPFQ:
    case X86_INS_LEAVE:
      return pop(first == X86_REG_RBP || instruction.id == X86_INS_LEAVE, shape);
    case X86_INS_MOV:
      return assign(first, distance_in(register_of(second), shape), shape);
    case X86_INS_LEA:
      if (second.mem.index != X86_REG_INVALID) return assign(first, std::nullopt, shape);
      return assign(first, moved_by(distance_in(second.mem.base, shape), second.mem.disp), shape);
    case X86_INS_ADD:
    case X86_INS_SUB:
      if (second.type != X86_OP_IMM) return assign(first, std::nullopt, shape);
      return assign(
          first,
          moved_by(distance_in(first, shape), instruction.id == X86_INS_ADD ? second.imm : -second.imm),
          shape);
    case X86_INS_ADC:
    case X86_INS_SBB:
    case X86_INS_AND:
    case X86_INS_OR:
    case X86_INS_XOR:
      return assign(first, std::nullopt, shape);
    default:
      return;
  }
}

// The instruction was decoded at address 0, so a target is also a distance.
FlowStep flow_of(const Decoder::Step& step, const cs_insn& instruction) {
  using enum FlowStep::Kind;
  if (step.kind == Instruction::Kind::Call) return {step.size, Call};
  if (step.kind == Instruction::Kind::Return) return {step.size, Return};
  // Capstone 4 does not count a loop among the jumps, and has another id for ud1 than later versions.
  if (step.target || step.mnemonic.starts_with("loop"))
    return {step.size, instruction.id == X86_INS_JMP ? Jump : Branch,
            instruction.detail->x86.operands[0].imm};
  if (step.kind == Instruction::Kind::Jump) return {step.size, Jump};
  const bool traps =
      step.mnemonic.starts_with("ud") || instruction.id == X86_INS_INT3 || instruction.id == X86_INS_HLT;
  return {step.size, traps ? Trap : Plain};
}

}  // namespace

FlowStep step_over(Bytes code, StackFrameShape& shape) {
  thread_local Decoder decoder;
  const Decoder::Step step = decoder.decode(code, {});
  // Of what Capstone does not know, only vector instructions have a size. They leave the stack alone.
  if (step.kind == Instruction::Kind::Undecoded)
    return step.size > 1 ? FlowStep{step.size} : FlowStep{code.size(), FlowStep::Kind::Trap};
  apply_to_stack(decoder.instruction(), shape);
  return flow_of(step, decoder.instruction());
}

}  // namespace rsvp
