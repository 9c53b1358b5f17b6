#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/ids.h"
#include "symbols/elf/cfi/cfi_tables.h"
#include "symbols/elf/code_entrances.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {

struct Symbol {
  std::string_view name;  // without its version
  ModuleAddress address;
  std::uint64_t size = 0;
  std::uint32_t base_hash = 0;  // of the name without its suffixes
  Id<Symbol> next_by_hash;
  std::uint32_t file = 0;  // numbers a static function's source file; zero for any other, or if unknown
  std::uint8_t table = 0;  // counts the tables in the order that they were added
  std::uint8_t binding = 0;
  std::uint8_t type = 0;
};

// The function symbols of one binary. It keeps views of the files that they come from.
class SymbolTable {
 public:
  // A name from an earlier table wins over its aliases in later ones, so a function keeps the name it had.
  void add_dynamic_symbols(const ElfFile& elf);
  void add_static_symbols(const ElfFile& elf);

  // The function that an address is in, by its best alias; null if no symbol covers the address. For a cold
  // part or a clone, it is the function that this was made from.
  const Symbol* function_at(ModuleAddress address, const ElfFile& elf, CfiTables& frames);

  // Some of the other functions that have the very same code, without mere aliases.
  std::vector<const Symbol*> folded_into(const Symbol& function) const;

  // Where the first function after an address starts.
  std::optional<ModuleAddress> next_start(ModuleAddress address, const ElfFile& elf, CfiTables& frames);

  // Those with this name, whatever suffixes compilers have added to it; in order of address.
  std::vector<const Symbol*> named(std::string_view base);

 private:
  struct LabelledCode {
    CodeRange range;
    std::optional<CodeEntrances> entrances;  // none if it is too large
  };

  void add(Bytes symbols, Bytes strings, const ElfFile& elf);
  void sort();
  const Symbol* last_starting_by(ModuleAddress address) const;
  const Symbol* unsized_symbol_at(ModuleAddress address, const ElfFile& elf, CfiTables& frames);
  bool is_label(const Symbol& symbol, const ElfFile& elf, CfiTables& frames);
  const Symbol* owner_of(const Symbol* symbol, const ElfFile& elf, CfiTables& frames);
  const CodeEntrances* entrances_around(const Symbol& symbol, const ElfFile& elf);
  ModuleAddress start_of_original(const Symbol& symbol);

  std::vector<Symbol> symbols_;  // by address, and of aliases the best last
  RangeIndex<ModuleAddress> sized_;
  std::vector<Id<Symbol>> first_by_hash_;
  std::uint8_t table_count_ = 0;
  std::map<ModuleAddress, LabelledCode> labelled_code_;      // by its end
  std::unordered_map<const Symbol*, const Symbol*> owners_;  // of labels
  bool linker_can_fold_ = false;
  bool is_sorted_ = false;
  bool lists_static_functions_ = false;
};

}  // namespace rsvp
