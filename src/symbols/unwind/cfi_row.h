#pragma once

#include <array>
#include <cstdint>

#include "platform/cpu.h"
#include "symbols/byte_reader.h"

namespace rsvp {

// All that DWARF's call frame information says about one instruction. The expressions point into the binary.
struct CfiRow {
  // Where the caller's value of one register is. Offsets count from the frame address.
  struct Column {
    enum class Is : std::uint8_t {
      Unchanged,
      Undefined,
      AtOffset,
      Offset,
      InRegister,
      AtExpression,
      Expression
    };
    Is is = Is::Unchanged;
    std::int64_t offset = 0;  // or the register's number
    Bytes expression;
  };

  // The frame address (CFA) is base + offset, unless the expression computes it.
  std::uint64_t base = kRegisterCount;
  std::int64_t offset = 0;
  bool is_computed = false;
  Bytes expression;

  std::array<Column, kRegisterCount> columns{};
  Register return_address_column = kInstructionPointer;
  bool is_signal_frame = false;
};

}  // namespace rsvp
