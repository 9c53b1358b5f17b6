#pragma once

#include <functional>
#include <optional>

#include "symbols/elf/cfi/cfi_section.h"
#include "symbols/elf/compressed_sections.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {

// A binary's unwind entries: those of .eh_frame, then those of .debug_frame, which is read only when
// .eh_frame lacks an address. Stripping moves .debug_frame to the separate debug file.
class CfiTables {
 public:
  explicit CfiTables(const ElfFile& elf);

  using FindDebugFile = std::function<std::optional<ElfFile>()>;
  // It is called at most once, and only if it is needed.
  void set_debug_file_finder(FindDebugFile find) { find_debug_file_ = std::move(find); }

  std::optional<Fde> eh_frame_entry_at(ModuleAddress address);
  std::optional<Fde> entry_at(ModuleAddress address);

  // Whether some entry covers any address from `first` to `last`.
  bool covers_any(ModuleAddress first, ModuleAddress last);

 private:
  CfiSection& debug_frame();

  const ElfFile& elf_;
  CfiSection eh_frame_;
  FindDebugFile find_debug_file_;
  std::optional<ElfFile> debug_file_;
  DebugSection debug_frame_bytes_;
  std::optional<CfiSection> debug_frame_;
};

}  // namespace rsvp
