#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "symbols/elf/dwarf/dwarf_entries.h"
#include "symbols/elf/dwarf/dwarf_file.h"
#include "symbols/elf/dwarf/line_table.h"
#include "symbols/elf/dwarf/split_unit.h"

namespace rsvp {

// One level of an address's inline chain.
struct DwarfFrame {
  std::optional<Dwarf_Die> function;  // its abstract origin; empty for code that has only lines
  SourcePlace place;
};

// Maps an address to its chain of inlined calls. Debug data can be huge, so there are three levels of range
// index, and the lower two are built on first use:
//
//   units_by_address_ -> Unit::functions_by_address -> Function::calls_by_address
//
// The last gives the innermost inlined call, and InlinedCall::caller leads outwards from it. The innermost
// frame's line comes from the line table. Each other frame's is the call site of the one inlined into it.
class DwarfIndex {
 public:
  using SplitUnitOpener = std::function<std::unique_ptr<SplitUnit>(Dwarf_Die skeleton)>;

  DwarfIndex(const DwarfFile& file, SplitUnitOpener open_split_unit);

  bool is_empty() const { return units_.empty(); }

  // The real function, then those inlined into it.
  std::vector<DwarfFrame> frames_at(ModuleAddress address);

  std::optional<Dwarf_Die> function_at(ModuleAddress address);

  // The ranges of the real function that holds an address.
  std::vector<CodeRange> code_at(ModuleAddress address);

  // Where a function has a copy of its own, if that is in the unit that holds `near`.
  std::optional<ModuleAddress> out_of_line_copy(Dwarf_Die function, ModuleAddress near);

  SourcePlace declaration_of(Dwarf_Die function);

 private:
  static constexpr std::uint32_t kNotInlined = UINT32_MAX;

  struct InlinedCall {
    Dwarf_Die entry;
    std::uint32_t caller = kNotInlined;
  };
  struct Function {
    Dwarf_Die entry;
    bool is_read = false;
    std::vector<InlinedCall> calls;
    RangeIndex<std::uint32_t> calls_by_address;
  };
  struct Unit {
    Dwarf_Die root;
    bool is_skeleton = false;
    bool is_read = false;
    std::unique_ptr<SplitUnit> split;
    std::vector<Function> functions;
    RangeIndex<std::uint32_t> functions_by_address;
    std::unordered_map<const void*, ModuleAddress> copies_by_origin;

    std::vector<CodeRange> ranges_of(Dwarf_Die entry) const;
    void read_functions(Dwarf_Die scope, EntryWalk& walk);
    void read_calls(Function& function, Dwarf_Die scope, std::uint32_t caller, EntryWalk& walk) const;
    Function* function_at(ModuleAddress address);
  };

  Unit* unit_at(ModuleAddress address);
  LineTable* lines_of(Dwarf_CU* unit);
  SourcePlace place_in_attributes(Dwarf_Die entry, unsigned file, unsigned line);

  const DwarfFile& file_;
  SplitUnitOpener open_split_unit_;
  std::deque<Unit> units_;
  RangeIndex<Unit*> units_by_address_;
  std::unordered_map<Dwarf_CU*, Dwarf_CU*> skeletons_;
  std::unordered_map<Dwarf_CU*, LineTable> line_tables_;
};

}  // namespace rsvp
