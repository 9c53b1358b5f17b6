#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf/compressed_sections.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {

// libdw's view of a file's debug data. It keeps views of the file.
//
// libdw is shown a made-up ELF file that has only the sections that naming needs, already decompressed. So it
// never decompresses without a limit, reads zstd in every version, and learns of no other file to open.
class DwarfFile {
 public:
  enum class Kind : std::uint8_t { Whole, Split };

  using Sections = std::vector<std::pair<std::string_view, DebugSection>>;

  static Sections sections_of(const ElfFile& elf, Kind kind);

  // Null if the debug data is missing or unreadable.
  static std::unique_ptr<DwarfFile> open(Sections sections, Kind kind);
  static std::unique_ptr<DwarfFile> open(const ElfFile& elf, Kind kind) {
    return open(sections_of(elf, kind), kind);
  }

  Dwarf* handle() const { return dwarf_.get(); }

  // By a name such as .debug_info, also in a split file; empty if there is none.
  std::span<std::byte> section(std::string_view name) const;

 private:
  void make_up_elf(std::string_view suffix);

  Sections sections_;
  std::string made_up_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
};

}  // namespace rsvp
