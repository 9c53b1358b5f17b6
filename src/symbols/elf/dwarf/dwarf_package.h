#pragma once

#include <cstdint>
#include <memory>

#include "symbols/elf/dwarf/dwarf_file.h"

namespace rsvp {

// A .dwp file, in which the sections of all of a binary's .dwo files are joined. An index says which part of
// each section came from which unit, and a unit's offsets still count from the start of its own parts.
class DwarfPackage {
 public:
  explicit DwarfPackage(ElfFile file);

  const ElfFile& file() const { return file_; }

  // The unit's parts, as if they were its .dwo file. They last as long as the package. Null if it has none.
  std::unique_ptr<DwarfFile> open_unit(std::uint64_t id) const;

 private:
  ElfFile file_;
  DebugSection index_;
  DwarfFile::Sections sections_;
};

}  // namespace rsvp
