#pragma once

#include <optional>

#include "symbols/elf/compressed_sections.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/frame_section.h"

namespace rsvp {

// A binary's unwind entries: those of .eh_frame, then those of .debug_frame, which is read only once the
// first falls short.
class CallFrames {
 public:
  explicit CallFrames(const ElfFile& elf);

  std::optional<FrameEntry> eh_frame_entry_at(ModuleAddress address);
  std::optional<FrameEntry> entry_at(ModuleAddress address);

  // Whether some entry covers any address from `first` to `last`.
  bool covers_any(ModuleAddress first, ModuleAddress last);

 private:
  FrameSection& debug_frame();

  const ElfFile& elf_;
  FrameSection eh_frame_;
  DebugSection debug_frame_bytes_;
  std::optional<FrameSection> debug_frame_;
};

}  // namespace rsvp
