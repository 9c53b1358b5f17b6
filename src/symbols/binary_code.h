#pragma once

#include <memory>
#include <string>

#include "model/disassembly.h"
#include "platform/files/files.h"
#include "symbols/byte_reader.h"
#include "symbols/code_names.h"
#include "symbols/range_index.h"

namespace rsvp {

struct BinaryToName {
  MappedFile bytes;
  std::string path;         // as the target sees it; separate debug files are looked for beside it
  std::string name;         // for unnamed code, as in libfoo.so+0x1a40
  FileTree tree;            // the target's
  bool reads_dwarf = true;  // otherwise only the symbols of its debug data
};

// Answers from the symbol tables at first, and with inlined functions and lines after learn_more().
std::unique_ptr<CodeNames> names_of_binary(BinaryToName binary);

// What a listing needs to know of a binary, beyond the names of its addresses.
class BinaryCode : public CodeNames {
 public:
  virtual std::string build_id() const = 0;

  // From the address to the end of its segment or section.
  virtual Bytes bytes_at(ModuleAddress address) const = 0;

  // All the code of the function that holds an address. Empty if its bounds are unknown.
  virtual std::vector<CodePart> parts_at(ModuleAddress address) = 0;

  // A hint that frames_at() will now be called once for the start of each of these.
  virtual void prepare(std::span<const CodeRange> /*instructions*/) {}

  // The function that a call through this slot reaches. Empty unless the linker has fixed that.
  virtual std::string callee_in_slot(ModuleAddress slot) = 0;

  // `level` counts as in frames_at().
  virtual Declaration declaration_at(ModuleAddress address, std::size_t level) = 0;
};

std::unique_ptr<BinaryCode> code_of_binary(BinaryToName binary);

}  // namespace rsvp
