#include "symbols/unwind/arm64/encoding.h"

namespace rsvp::arm64 {
namespace {

// Both kinds of transfer use these values for the bits that say whether the base changes.
constexpr std::uint32_t kPostIndexed = 1;
constexpr std::uint32_t kPreIndexed = 3;

Transfer indexed(Transfer transfer, std::uint32_t mode, std::int64_t bytes) {
  if (mode != kPostIndexed) transfer.distance = bytes;
  if (mode == kPostIndexed || mode == kPreIndexed) transfer.base_change = bytes;
  return transfer;
}

}  // namespace

std::optional<Branch> branch_of(Word word) {
  using enum Branch::Kind;
  if (word.is(0x14000000, 0x7c000000))  // b, bl
    return Branch{word.field(31, 1) != 0 ? Call : Jump, word.signed_field(0, 26) * 4};
  if (word.is(0x54000000, 0xff000000) || word.is(0x34000000, 0x7e000000))  // b.cond, cbz, cbnz
    return Branch{Conditional, word.signed_field(5, 19) * 4};
  if (word.is(0x36000000, 0x7e000000)) return Branch{Conditional, word.signed_field(5, 14) * 4};  // tbz, tbnz
  if (word.is(0xd65f0bff, 0xfffffbff)) return Branch{Return};  // retaa, retab
  // br, blr and ret, with or without authentication.
  if (!word.is(0xd61f0000, 0xfe9f0000) || word.field(21, 2) == 3) return std::nullopt;
  return Branch{std::array{Jump, Call, Return}[word.field(21, 2)], std::nullopt, word.source()};
}

std::optional<std::int64_t> constant_added_by(Word word) {
  if (!word.is(0x91000000, 0xbf800000)) return std::nullopt;
  const std::int64_t constant = std::int64_t{word.field(10, 12)} << (12 * word.field(22, 1));
  return word.field(30, 1) != 0 ? -constant : constant;
}

std::optional<Transfer> transfer_of(Word word) {
  const bool is_vector = word.field(26, 1) != 0;
  const std::uint32_t size = word.field(30, 2);
  Transfer transfer;
  if (!is_vector) transfer.first = word.destination();

  if (word.is(0x28000000, 0x3a000000)) {  // ldp, stp
    transfer.loads = word.field(22, 1) != 0;
    transfer.moves_whole_registers = size == 2;
    if (!is_vector) transfer.second = static_cast<Register>(word.field(10, 5));
    const bool stores_tag = !is_vector && size == 1 && !transfer.loads;
    const std::int64_t unit = stores_tag ? 16 : 4 << (is_vector ? size : size / 2);
    return indexed(transfer, word.field(23, 2), word.signed_field(15, 7) * unit);
  }
  transfer.loads = word.field(22, 2) != 0;
  transfer.moves_whole_registers = size == 3 && word.field(23, 1) == 0;
  if (word.is(0x38000000, 0x3b200000)) return indexed(transfer, word.field(10, 2), word.signed_field(12, 9));
  if (!word.is(0x39000000, 0x3b000000)) return std::nullopt;
  transfer.distance = std::int64_t{word.field(10, 12)} << size;
  return transfer;
}

std::optional<Register> register_changed_by(Word word) {
  if (word.is(0xdac10000, 0xffff0000)) return std::nullopt;  // pacia, autia and the like
  if (word.destination() == Sp) {
    const bool is_logic_with_constant = word.is(0x12000000, 0x1f800000) && word.field(29, 2) != 3;
    const bool adds_register = word.is(0x0b200000, 0x3fe00000);
    const bool adds_vector_length = word.is(0x04205000, 0xffa0f800);
    return is_logic_with_constant || adds_register || adds_vector_length ? std::optional(Sp) : std::nullopt;
  }
  const bool computes = word.is(0x10000000, 0x1c000000) || word.is(0x0a000000, 0x0e000000);
  const bool may_load = word.is(0x08000000, 0x0e000000);
  return computes || may_load ? std::optional(word.destination()) : std::nullopt;
}

}  // namespace rsvp::arm64
