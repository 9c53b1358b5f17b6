#include "symbols/elf/cfi/cfi_program.h"

#include <dwarf.h>

#include <utility>

namespace rsvp {
namespace {

constexpr std::size_t kMaxRememberedRows = 16;
// arm64 opcodes that toggle whether the return address is signed. The unwinder always strips signatures.
constexpr std::uint8_t kNegateSigning = 0x2d;
constexpr std::uint8_t kNegateSigningWithPc = 0x2c;

using Column = CfiRow::Column;

// Call frame information (CFI) is a table with a row for each range of code and a column for each register.
// It is stored as a program: "advance" opcodes move to the next row, and the others edit the current one.
// The CIE's instructions build the initial row, and the FDE's run until an advance would pass the address.
class CfiInterpreter {
 public:
  CfiInterpreter(const Fde& entry, ModuleAddress address)
      : entry_(entry), bytes_to_go_(address - entry.code.begin) {}

  std::optional<CfiRow> run() {
    if (!run_instructions(entry_.common.instructions)) return std::nullopt;
    initial_ = row_;
    if (!run_instructions(entry_.instructions)) return std::nullopt;
    return row_;
  }

 private:
  bool run_instructions(Bytes instructions) {
    in_ = ByteReader(instructions);
    while (!arrived_ && !in_.at_end()) {
      const auto opcode = in_.read<std::uint8_t>();
      const unsigned operand = opcode & 0x3fU;
      switch (opcode & 0xc0U) {
        case DW_CFA_advance_loc:
          advance(operand);
          break;
        case DW_CFA_offset:
          set(operand, {Column::Is::AtOffset, scaled(in_.uleb128())});
          break;
        case DW_CFA_restore:
          restore(operand);
          break;
        default:
          run_extended(opcode);
      }
    }
    return !in_.failed();
  }

  void run_extended(std::uint8_t opcode) {
    switch (opcode) {
      case DW_CFA_nop:
        return;
      case kNegateSigning:
      case kNegateSigningWithPc:
        if (!kHasLinkRegister) in_.fail();
        return;
      case DW_CFA_GNU_args_size:
        in_.uleb128();
        return;
      case DW_CFA_advance_loc1:
        return advance(in_.read<std::uint8_t>());
      case DW_CFA_advance_loc2:
        return advance(in_.read<std::uint16_t>());
      case DW_CFA_advance_loc4:
        return advance(in_.read<std::uint32_t>());
      case DW_CFA_remember_state:
        if (remembered_count_ == remembered_.size()) return in_.fail();
        remembered_[remembered_count_++] = row_;
        return;
      case DW_CFA_restore_state:
        if (remembered_count_ == 0) return in_.fail();
        row_ = remembered_[--remembered_count_];
        return;
      case DW_CFA_def_cfa:
      case DW_CFA_def_cfa_sf:
      case DW_CFA_def_cfa_register:
        row_.base = read_register();
        row_.is_computed = false;
        if (opcode == DW_CFA_def_cfa) row_.offset = static_cast<std::int64_t>(in_.uleb128());
        if (opcode == DW_CFA_def_cfa_sf) row_.offset = read_signed_offset();
        return;
      case DW_CFA_def_cfa_offset:
        row_.offset = static_cast<std::int64_t>(in_.uleb128());
        return;
      case DW_CFA_def_cfa_offset_sf:
        row_.offset = read_signed_offset();
        return;
      case DW_CFA_def_cfa_expression:
        row_.expression = read_expression();
        row_.is_computed = true;
        return;
      default:
        return run_column(opcode);
    }
  }

  void run_column(std::uint8_t opcode) {
    const std::uint64_t column = in_.uleb128();
    switch (opcode) {
      case DW_CFA_offset_extended:
        return set(column, {Column::Is::AtOffset, scaled(in_.uleb128())});
      case DW_CFA_offset_extended_sf:
        return set(column, {Column::Is::AtOffset, read_signed_offset()});
      case DW_CFA_GNU_negative_offset_extended:
        return set(column, {Column::Is::AtOffset, scaled(-in_.uleb128())});
      case DW_CFA_restore_extended:
        return restore(column);
      case DW_CFA_undefined:
        return set(column, {Column::Is::Undefined});
      case DW_CFA_same_value:
        return set(column, {Column::Is::Unchanged});
      case DW_CFA_register:
        return set(column, {Column::Is::InRegister, static_cast<std::int64_t>(read_register())});
      case DW_CFA_val_offset:
        return set(column, {Column::Is::Offset, scaled(in_.uleb128())});
      case DW_CFA_val_offset_sf:
        return set(column, {Column::Is::Offset, read_signed_offset()});
      case DW_CFA_expression:
        return set(column, {.is = Column::Is::AtExpression, .expression = read_expression()});
      case DW_CFA_val_expression:
        return set(column, {.is = Column::Is::Expression, .expression = read_expression()});
      default:
        in_.fail();
    }
  }

  std::uint64_t read_register() {
    const std::uint64_t number = in_.uleb128();
    if (number >= kRegisterCount) in_.fail();
    return number;
  }

  Bytes read_expression() { return in_.take(in_.uleb128()); }

  void advance(std::uint64_t steps) {
    const std::uint64_t bytes = steps * entry_.common.code_alignment;
    arrived_ = bytes > bytes_to_go_;
    bytes_to_go_ -= bytes;
  }

  // Unsigned, so that corrupt numbers wrap around.
  std::int64_t scaled(std::uint64_t steps) const {
    return static_cast<std::int64_t>(steps * static_cast<std::uint64_t>(entry_.common.data_alignment));
  }
  std::int64_t read_signed_offset() { return scaled(static_cast<std::uint64_t>(in_.sleb128())); }

  void set(std::uint64_t column, Column value) {
    if (column < kRegisterCount) row_.columns[column] = value;
  }
  void restore(std::uint64_t column) {
    if (column < kRegisterCount) row_.columns[column] = initial_.columns[column];
  }

  const Fde& entry_;
  std::uint64_t bytes_to_go_;
  bool arrived_ = false;
  ByteReader in_{Bytes{}};
  CfiRow row_;
  CfiRow initial_;
  std::array<CfiRow, kMaxRememberedRows> remembered_;
  std::size_t remembered_count_ = 0;
};

std::optional<UnwindRule::Place> saved_place(const Column& column) {
  if (column.is == Column::Is::Unchanged) return UnwindRule::kUnchanged;
  if (column.is == Column::Is::Undefined) return UnwindRule::kLost;
  const bool fits = std::in_range<UnwindRule::Place>(column.offset) &&
                    column.offset != UnwindRule::kUnchanged && column.offset != UnwindRule::kLost;
  if (column.is != Column::Is::AtOffset || !fits) return std::nullopt;
  return static_cast<UnwindRule::Place>(column.offset);
}

std::optional<UnwindRule::Place> return_address_place(const CfiRow& row, Register number) {
  const Column& column = row.columns[number];
  if (column.is == Column::Is::AtOffset) {
    const bool is_plain =
        kHasLinkRegister ? column.offset % 8 == 0 : column.offset == UnwindRule::kWhereCallLeftIt;
    return is_plain ? saved_place(column) : std::nullopt;
  }
  if (!kHasLinkRegister) return std::nullopt;
  if (column.is == Column::Is::InRegister)
    return UnwindRule::in_register(static_cast<Register>(column.offset));
  if (column.is == Column::Is::Unchanged) return UnwindRule::in_register(number);
  return std::nullopt;
}

}  // namespace

std::optional<CfiRow> run_cfi_program(const Fde& entry, ModuleAddress address) {
  auto row = CfiInterpreter(entry, address).run();
  if (!row || entry.common.return_address_column >= kRegisterCount) return std::nullopt;
  row->return_address_column = static_cast<Register>(entry.common.return_address_column);
  row->is_signal_frame = entry.common.is_signal_frame;
  return row;
}

UnwindRule reduce_row(const CfiRow& row) {
  if (row.is_signal_frame) return {.kind = UnwindRule::Kind::Signal};
  if (row.columns[row.return_address_column].is == Column::Is::Undefined)
    return {.kind = UnwindRule::Kind::Entry};
  const UnwindRule complex{.kind = UnwindRule::Kind::Expression};
  const auto return_address = return_address_place(row, row.return_address_column);
  if (row.is_computed || row.base >= kInstructionPointer || !std::in_range<std::int32_t>(row.offset) ||
      !return_address || row.columns[kStackPointer].is != Column::Is::Unchanged) {
    return complex;
  }
  UnwindRule rule{.kind = UnwindRule::Kind::Offsets,
                  .base = static_cast<Register>(row.base),
                  .return_address = *return_address,
                  .offset = static_cast<std::int32_t>(row.offset)};
  for (std::size_t index = 0; index < kCalleeSaved.size(); ++index) {
    const auto place = saved_place(row.columns[kCalleeSaved[index]]);
    if (!place) return complex;
    rule.saved[index] = *place;
  }
  return rule;
}

}  // namespace rsvp
