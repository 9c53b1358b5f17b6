#pragma once

#include <memory>
#include <vector>

#include "symbols/elf/dwarf/dwarf_entries.h"
#include "symbols/elf/dwarf/dwarf_file.h"

namespace rsvp {

std::uint64_t unit_id_of(Dwarf_CU* unit);

// The part of a compile unit that -gsplit-dwarf leaves in a .dwo file, or in a .dwp package.
//
// libdw would open that file itself: in the wrong file tree, and even if it is a FIFO. It cannot be handed
// one either, so the addresses that the unit keeps in the binary are looked up here.
class SplitUnit {
 public:
  // Null unless `dwarf`, which is a view of the file, holds this skeleton's unit.
  static std::unique_ptr<SplitUnit> open(ElfFile file, std::unique_ptr<DwarfFile> dwarf, Dwarf_Die skeleton,
                                         const DwarfFile& binary);

  explicit SplitUnit(ElfFile file) : file_(std::move(file)) {}

  Dwarf_Die root() const { return root_; }
  std::vector<CodeRange> code_ranges_of(Dwarf_Die entry) const;

 private:
  ModuleAddress address_number(std::uint64_t index) const;
  std::vector<CodeRange> read_range_list(std::uint64_t offset) const;
  std::vector<CodeRange> read_old_range_list(std::uint64_t offset) const;

  ElfFile file_;
  std::unique_ptr<DwarfFile> dwarf_;
  Dwarf_Die root_{};
  Dwarf_Half version_ = 0;
  std::uint8_t offset_size_ = 0;
  ModuleAddress base_;
  Bytes addresses_;
  Bytes old_ranges_;
};

}  // namespace rsvp
