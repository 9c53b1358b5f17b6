#include "symbols/disasm/decoder.h"

#include <algorithm>

namespace rsvp {
namespace {

// The length of the VEX or EVEX instruction that `code` starts with, or 0 if it starts with neither. It
// follows from the encoding alone, so a listing stays in step past instructions that Capstone does not know.
std::size_t vector_instruction_size(Bytes code) {
  using namespace std::string_view_literals;
  const auto byte = [&](std::size_t offset) -> unsigned { return value_at<std::uint8_t>(code, offset); };
  const std::size_t prefix_kind = "\xc5\xc4\x62"sv.find(static_cast<char>(byte(0)));
  if (prefix_kind == std::string_view::npos) return 0;
  std::size_t size = prefix_kind + 2;
  const unsigned map = prefix_kind == 0 ? 1 : byte(1) & 7U;
  const unsigned opcode = byte(size++);
  if (map != 1 || opcode != 0x77) {  // vzeroupper has no operands
    const unsigned mode = byte(size) >> 6U;
    unsigned base = byte(size++) & 7U;
    if (mode != 3 && base == 4) base = byte(size++) & 7U;
    if (mode == 1) size += 1;
    if (mode == 2 || (mode == 0 && base == 5)) size += 4;
  }
  constexpr auto kWithImmediate = "\x70\x71\x72\x73\xc2\xc4\xc5\xc6"sv;
  if (map == 3 || (map == 1 && kWithImmediate.find(static_cast<char>(opcode)) != std::string_view::npos))
    ++size;
  return size <= code.size() ? size : 0;
}

}  // namespace

Decoder::Decoder() {
  if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle_) != CS_ERR_OK) return;
  cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
  instruction_ = cs_malloc(handle_);
}

Decoder::~Decoder() {
  if (instruction_ != nullptr) cs_free(instruction_, 1);
  cs_close(&handle_);
}

Decoder::Step Decoder::decode(Bytes code, ModuleAddress address) {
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
