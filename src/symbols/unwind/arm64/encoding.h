#pragma once

#include <cstdint>
#include <optional>

#include "platform/cpu.h"
#include "symbols/byte_reader.h"

// As much of the A64 encoding as it takes to follow branches and the stack.
namespace rsvp::arm64 {

inline constexpr std::size_t kInstructionBytes = 4;

struct Word {
  std::uint32_t bits = 0;

  // Out of bounds it is zero, which is a trap.
  static Word at(Bytes code, std::size_t offset) { return {value_at<std::uint32_t>(code, offset)}; }

  bool is(std::uint32_t pattern, std::uint32_t mask = UINT32_MAX) const { return (bits & mask) == pattern; }
  std::uint32_t field(unsigned lowest, unsigned width) const { return bits >> lowest & ((1U << width) - 1); }
  std::int64_t signed_field(unsigned lowest, unsigned width) const {
    return std::int64_t{field(lowest, width)} - (std::int64_t{field(lowest + width - 1, 1)} << width);
  }

  // Number 31 is Sp, or the zero register.
  Register destination() const { return static_cast<Register>(field(0, 5)); }
  Register source() const { return static_cast<Register>(field(5, 5)); }

  // A nop, or the bti that takes its place.
  bool is_landing_pad() const { return is(0xd503201f) || is(0xd503241f, 0xffffff3f); }
  bool is_trap() const {
    return is(0, 0xffff0000) || is(0xd4200000, 0xffe00000) || is(0xd4400000, 0xffe00000);
  }
};

struct Branch {
  enum class Kind : std::uint8_t { Jump, Conditional, Call, Return };
  Kind kind = Kind::Jump;
  std::optional<std::int64_t> distance;  // empty if the target is in a register
  Register through = X30;
};
std::optional<Branch> branch_of(Word word);

// What a 64-bit add or sub of a constant adds to its source. `mov x29, sp` is one.
std::optional<std::int64_t> constant_added_by(Word word);

// A load or store at a constant distance from its source register.
struct Transfer {
  bool loads = false;
  bool moves_whole_registers = false;
  std::optional<Register> first;  // empty for vector registers
  std::optional<Register> second;
  std::int64_t distance = 0;
  std::int64_t base_change = 0;
};
std::optional<Transfer> transfer_of(Word word);

// The general register or Sp that any other instruction may change. Signing an address does not count.
std::optional<Register> register_changed_by(Word word);

}  // namespace rsvp::arm64
