#pragma once

#include "model/disassembly.h"
#include "symbols/binary_names.h"
#include "symbols/elf_file.h"

namespace rsvp {

// What a listing needs to know of a binary, beyond the names of its addresses.
class BinaryCode : public CodeNames {
 public:
  virtual const ElfFile& elf() const = 0;

  // All the code of the function that holds an address. Empty if nothing tells where that begins and ends.
  virtual std::vector<CodePart> parts_at(ModuleAddress address) = 0;

  // The function that a call through this slot reaches. Empty unless the linker has fixed that.
  virtual std::string callee_in_slot(ModuleAddress slot) = 0;

  // `level` counts as in frames_at().
  virtual Declaration declaration_at(ModuleAddress address, std::size_t level) = 0;
};

std::unique_ptr<BinaryCode> code_of_binary(BinaryToName binary);

}  // namespace rsvp
