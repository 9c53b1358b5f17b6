#pragma once

#include <optional>

#include "symbols/elf/cfi/cfi_section.h"
#include "symbols/elf/compressed_sections.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {

// A binary's unwind entries: those of .eh_frame, then those of .debug_frame, which is read only when
// .eh_frame lacks an address.
class CfiTables {
 public:
  explicit CfiTables(const ElfFile& elf);

  std::optional<Fde> eh_frame_entry_at(ModuleAddress address);
  std::optional<Fde> entry_at(ModuleAddress address);

  // Whether some entry covers any address from `first` to `last`.
  bool covers_any(ModuleAddress first, ModuleAddress last);

 private:
  CfiSection& debug_frame();

  const ElfFile& elf_;
  CfiSection eh_frame_;
  DebugSection debug_frame_bytes_;
  std::optional<CfiSection> debug_frame_;
};

}  // namespace rsvp
