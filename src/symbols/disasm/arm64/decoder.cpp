#include "symbols/disasm/decoder.h"

#include <array>

#include "symbols/unwind/arm64/encoding.h"

namespace rsvp {
namespace {

struct NamedWord {
  std::uint32_t bits;
  std::string_view mnemonic;
  std::string_view operands;
};

// These are in most functions of a protected binary, and newer than Capstone 4.
constexpr auto kProtectionWords = std::to_array<NamedWord>({
    {0xd503233f, "paciasp", ""},
    {0xd503237f, "pacibsp", ""},
    {0xd50323bf, "autiasp", ""},
    {0xd50323ff, "autibsp", ""},
    {0xd50320ff, "xpaclri", ""},
    {0xd65f0bff, "retaa", ""},
    {0xd65f0fff, "retab", ""},
    {0xd503245f, "bti", "c"},
    {0xd503249f, "bti", "j"},
    {0xd50324df, "bti", "jc"},
});

Instruction::Kind kind_of_branch(const arm64::Branch& branch) {
  if (branch.kind == arm64::Branch::Kind::Call) return Instruction::Kind::Call;
  return branch.kind == arm64::Branch::Kind::Return ? Instruction::Kind::Return : Instruction::Kind::Jump;
}

}  // namespace

Decoder::Decoder() {
  if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle_) == CS_ERR_OK) instruction_ = cs_malloc(handle_);
}

Decoder::~Decoder() {
  if (instruction_ != nullptr) cs_free(instruction_, 1);
  cs_close(&handle_);
}

// Capstone supplies only the text here. Sizes and branch targets follow from the encoding.
Decoder::Step Decoder::decode(Bytes code, ModuleAddress address) {
  Step step{.size =
                static_cast<std::uint8_t>(std::clamp<std::size_t>(code.size(), 1, arm64::kInstructionBytes))};
  if (step.size < arm64::kInstructionBytes) return step;

  const arm64::Word word = arm64::Word::at(code, 0);
  const auto* next = reinterpret_cast<const std::uint8_t*>(code.data());
  std::size_t left = step.size;
  std::uint64_t place = address.value;
  if (const auto* named = std::ranges::find(kProtectionWords, word.bits, &NamedWord::bits);
      named != kProtectionWords.end()) {
    step = {.size = step.size,
            .kind = Instruction::Kind::Plain,
            .mnemonic = named->mnemonic,
            .operands = named->operands};
  } else if (instruction_ != nullptr && cs_disasm_iter(handle_, &next, &left, &place, instruction_)) {
    step = {.size = step.size,
            .kind = Instruction::Kind::Plain,
            .mnemonic = instruction_->mnemonic,
            .operands = instruction_->op_str};
  }
  if (const auto branch = arm64::branch_of(word)) {
    step.kind = kind_of_branch(*branch);
    if (branch->distance) step.target = address + static_cast<std::uint64_t>(*branch->distance);
  }
  return step;
}

}  // namespace rsvp
