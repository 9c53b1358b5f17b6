#pragma once

#include <cstdint>
#include <optional>

#include "symbols/byte_reader.h"

// As much of the x86-64 encoding as it takes to follow branches and the stack, for builds without Capstone.
namespace rsvp::x86 {

struct Instruction {
  std::size_t size = 0;
  unsigned map = 0;  // 0 for opcodes of one byte, 1 after 0F, 2 after 0F 38, 3 after 0F 3A
  unsigned opcode = 0;
  unsigned rex = 0;
  unsigned modrm = 0;
  std::int64_t displacement = 0;
  std::int64_t immediate = 0;
  std::optional<unsigned> base;  // the register of a memory operand without an index

  bool is_wide() const { return (rex & 8U) != 0; }
  // The same bits hold a register or more of the opcode.
  unsigned extension() const { return (modrm >> 3U) & 7U; }
  unsigned register_operand() const { return extension() | ((rex & 4U) << 1U); }
  std::optional<unsigned> other_register() const {
    return modrm >= 0xc0 ? std::optional((modrm & 7U) | ((rex & 1U) << 3U)) : std::nullopt;
  }
  unsigned register_in_opcode() const { return (opcode & 7U) | ((rex & 1U) << 3U); }
};

// Empty if the code ends first, or starts with what is known to be no instruction.
std::optional<Instruction> instruction_at(Bytes code);

}  // namespace rsvp::x86
