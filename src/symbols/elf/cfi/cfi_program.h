#pragma once

#include <optional>

#include "symbols/elf/cfi/cfi_section.h"
#include "symbols/unwind/cfi_row.h"
#include "symbols/unwind/unwind_rule.h"

namespace rsvp {

// Runs an entry's call frame instructions up to the address. Empty if they are corrupt.
//
// libdw can do this too, but this runs on the capture thread: libdw allocates for each row, up to 2 GB for
// one corrupt register number, and cannot read a binary's .debug_frame without loading all its debug data.
std::optional<CfiRow> run_cfi_program(const Fde& entry, ModuleAddress address);

// A row that does not fit a rule's fields yields Kind::Expression.
UnwindRule reduce_row(const CfiRow& row);

}  // namespace rsvp
