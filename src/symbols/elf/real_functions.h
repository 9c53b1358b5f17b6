#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/disassembly.h"
#include "symbols/code_names.h"
#include "symbols/demangle/symbol_name.h"
#include "symbols/elf/cfi/cfi_tables.h"
#include "symbols/elf/go/go_table.h"
#include "symbols/elf/symbol_table.h"

namespace rsvp {

// Names the function that holds an address, from what a binary has without DWARF. A function's identity is
// the address where it starts, which no later debug data changes. "Real" means not inlined.
//
// named_at() tries Go's function table, then PLT stubs, then the symbols. Cold parts and clones resolve to
// the function that they were made from, so all share one identity.
class RealFunctions {
 public:
  RealFunctions(const ElfFile& elf, std::string module_name);

  // For a binary that was stripped of its own symbols.
  void add_symbols_of(const ElfFile& debug_file);

  std::optional<NamedFrame> named_at(ModuleAddress address);

  // Whether functions of different names share this code, since the linker has folded them into one.
  bool is_shared(ModuleAddress address);

  // For code without a name: the place where its unwind entry starts.
  std::optional<NamedFrame> unnamed_at(ModuleAddress address);

  // Where the functions with this symbol start.
  std::vector<ModuleAddress> addresses_of(std::string_view symbol);

  // As in BinaryCode.
  std::vector<CodePart> parts_at(ModuleAddress address);
  std::string callee_in_slot(ModuleAddress slot);
  // The symbol that the loader puts into a slot of the global offset table.
  std::string_view symbol_for_slot(ModuleAddress got_slot);

 private:
  struct Demangled {
    FunctionName name;
    bool is_shared = false;
  };

  const Demangled& demangled(const Symbol& symbol);
  CodeRange range_of(const Symbol& symbol);
  std::optional<Elf64_Rela> relocation_of(ModuleAddress slot) const;
  std::optional<NamedFrame> plt_stub_at(ModuleAddress address);

  const ElfFile& elf_;
  std::string module_name_;
  CfiTables frames_;
  GoTable go_;
  std::optional<ElfFile> mini_debug_info_;
  SymbolTable symbols_;
  std::unordered_map<const char*, Demangled> demangled_;  // by where the symbol lies in its file
};

}  // namespace rsvp
