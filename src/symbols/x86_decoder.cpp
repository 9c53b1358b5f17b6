#include "symbols/x86_decoder.h"

#include <algorithm>

#include "symbols/x86_code.h"

namespace rsvp {

X86Decoder::X86Decoder() {
  if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle_) != CS_ERR_OK) return;
  cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
  instruction_ = cs_malloc(handle_);
}

X86Decoder::~X86Decoder() {
  if (instruction_ != nullptr) cs_free(instruction_, 1);
  cs_close(&handle_);
}

X86Decoder::Step X86Decoder::decode(Bytes code, ModuleAddress address) {
  const auto* next = reinterpret_cast<const std::uint8_t*>(code.data());
  std::size_t left = code.size();
  const std::size_t vector_size = vector_instruction_size(code);
  ModuleAddress end = address;
  // Capstone 4 takes some AVX-512 instructions for others of another length.
  if (instruction_ == nullptr || !cs_disasm_iter(handle_, &next, &left, &end.value, instruction_) ||
      (vector_size != 0 && vector_size != instruction_->size)) {
    return {.size = static_cast<std::uint8_t>(std::max<std::size_t>(1, vector_size))};
  }

  Step step{.size = static_cast<std::uint8_t>(instruction_->size),
            .kind = Instruction::Kind::Plain,
            .mnemonic = instruction_->mnemonic,
            .operands = instruction_->op_str};
  const auto is_in = [this](unsigned group) { return cs_insn_group(handle_, instruction_, group); };
  if (is_in(CS_GRP_RET)) step.kind = Instruction::Kind::Return;
  if (!is_in(CS_GRP_CALL) && !is_in(CS_GRP_JUMP)) return step;
  step.kind = is_in(CS_GRP_CALL) ? Instruction::Kind::Call : Instruction::Kind::Jump;
  const cs_x86& x86 = instruction_->detail->x86;
  if (x86.op_count != 1) return step;
  const cs_x86_op& operand = x86.operands[0];
  if (operand.type == X86_OP_IMM) step.target = {static_cast<std::uint64_t>(operand.imm)};
  if (operand.type == X86_OP_MEM && operand.mem.base == X86_REG_RIP)
    step.slot = end + static_cast<std::uint64_t>(operand.mem.disp);
  return step;
}

}  // namespace rsvp
