#include "symbols/elf/dwarf/dwarf_index.h"

#include <algorithm>

namespace rsvp {
namespace {

// Functions count too, since they hold lambdas, local classes and nested functions.
bool may_hold_functions(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
         tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
         tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

}  // namespace

// The units' own ranges are read, since clang writes no .debug_aranges.
DwarfIndex::DwarfIndex(const DwarfFile& file, SplitUnitOpener open_split_unit)
    : file_(file), open_split_unit_(std::move(open_split_unit)) {
  Dwarf_CU* unit = nullptr;
  std::uint8_t type = 0;
  Dwarf_Die root;
  // Asking for the last result, the sub-entry, would make libdw open .dwo files.
  while (dwarf_get_units(file.handle(), unit, &unit, nullptr, &type, &root, nullptr) == 0 &&
         !units_by_address_.is_full()) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    units_.push_back({.root = root, .is_skeleton = type == DW_UT_skeleton});
    for (const CodeRange range : code_ranges_of(root)) units_by_address_.add(range, &units_.back());
  }
  units_by_address_.sort();
}

std::vector<CodeRange> DwarfIndex::Unit::ranges_of(Dwarf_Die entry) const {
  return split ? split->code_ranges_of(entry) : code_ranges_of(entry);
}

void DwarfIndex::Unit::read_functions(Dwarf_Die scope, EntryWalk& walk) {
  walk.for_each_child(scope, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (!may_hold_functions(tag) || functions_by_address.is_full()) return;
    const auto ranges = tag == DW_TAG_subprogram ? ranges_of(child) : std::vector<CodeRange>{};
    for (const CodeRange range : ranges)
      functions_by_address.add(range, static_cast<std::uint32_t>(functions.size()));
    if (!ranges.empty()) {
      functions.push_back({.entry = child});
      copies_by_origin.emplace(abstract_origin_of(child).addr, ranges.front().begin);
    }
    read_functions(child, walk);
  });
}

void DwarfIndex::Unit::read_calls(Function& function, Dwarf_Die scope, std::uint32_t caller,
                                  EntryWalk& walk) const {
  walk.for_each_child(scope, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
      read_calls(function, child, caller, walk);
    }
    if (tag != DW_TAG_inlined_subroutine || function.calls_by_address.is_full()) return;
    const auto call = static_cast<std::uint32_t>(function.calls.size());
    function.calls.push_back({child, caller});
    for (const CodeRange range : ranges_of(child)) function.calls_by_address.add(range, call);
    read_calls(function, child, call, walk);
  });
}

DwarfIndex::Function* DwarfIndex::Unit::function_at(ModuleAddress address) {
  const auto* found = functions_by_address.find(address);
  return found == nullptr ? nullptr : &functions[found->value];
}

DwarfIndex::Unit* DwarfIndex::unit_at(ModuleAddress address) {
  const auto* found = units_by_address_.find(address);
  if (found == nullptr) return nullptr;
  Unit& unit = *found->value;
  if (std::exchange(unit.is_read, true)) return &unit;
  if (unit.is_skeleton) unit.split = open_split_unit_(unit.root);
  if (unit.split) skeletons_.emplace(unit.split->root().cu, unit.root.cu);
  EntryWalk walk;
  unit.read_functions(unit.split ? unit.split->root() : unit.root, walk);
  unit.functions_by_address.sort();
  return &unit;
}

LineTable* DwarfIndex::lines_of(Dwarf_CU* unit) {
  if (const auto skeleton = skeletons_.find(unit); skeleton != skeletons_.end()) unit = skeleton->second;
  Dwarf_Die root;
  if (dwarf_cu_info(unit, nullptr, nullptr, &root, nullptr, nullptr, nullptr, nullptr) != 0) return nullptr;
  // A unit of a dwz file has its lines there, and describes no code.
  const bool is_own = dwarf_cu_getdwarf(unit) == file_.handle();
  const std::span<std::byte> lines = is_own ? file_.section(".debug_line") : std::span<std::byte>{};
  return &line_tables_.try_emplace(unit, root, lines).first->second;
}

SourcePlace DwarfIndex::place_in_attributes(Dwarf_Die entry, unsigned file, unsigned line) {
  auto attribute = attribute_of(entry, file);
  Dwarf_Word number = 0;
  if (!attribute || dwarf_formudata(&*attribute, &number) != 0) return {};
  LineTable* lines = lines_of(attribute->cu);
  const auto line_number = static_cast<std::uint32_t>(number_attribute(entry, line).value_or(0));
  if (lines == nullptr || line_number == 0) return {};
  return {lines->file_number(number), line_number};
}

SourcePlace DwarfIndex::declaration_of(Dwarf_Die function) {
  return place_in_attributes(function, DW_AT_decl_file, DW_AT_decl_line);
}

std::optional<Dwarf_Die> DwarfIndex::function_at(ModuleAddress address) {
  Unit* unit = unit_at(address);
  const Function* function = unit != nullptr ? unit->function_at(address) : nullptr;
  if (function == nullptr) return std::nullopt;
  return abstract_origin_of(function->entry);
}

std::vector<CodeRange> DwarfIndex::code_at(ModuleAddress address) {
  Unit* unit = unit_at(address);
  const Function* function = unit != nullptr ? unit->function_at(address) : nullptr;
  return function != nullptr ? unit->ranges_of(function->entry) : std::vector<CodeRange>{};
}

std::optional<ModuleAddress> DwarfIndex::out_of_line_copy(Dwarf_Die function, ModuleAddress near) {
  const Unit* unit = unit_at(near);
  if (unit == nullptr || !unit->copies_by_origin.contains(function.addr)) return std::nullopt;
  return unit->copies_by_origin.at(function.addr);
}

std::vector<DwarfFrame> DwarfIndex::frames_at(ModuleAddress address) {
  Unit* unit = unit_at(address);
  LineTable* lines = unit != nullptr ? lines_of(unit->root.cu) : nullptr;
  if (lines == nullptr) return {};
  SourcePlace place = lines->place_of(address);
  Function* function = unit->function_at(address);
  if (function == nullptr) return {{.place = place}};
  if (!std::exchange(function->is_read, true)) {
    EntryWalk walk;
    unit->read_calls(*function, function->entry, kNotInlined, walk);
    function->calls_by_address.sort();
  }

  std::vector<DwarfFrame> frames;
  const auto* innermost = function->calls_by_address.find(address);
  for (auto call = innermost != nullptr ? innermost->value : kNotInlined; call != kNotInlined;) {
    const auto& [entry, caller] = function->calls[call];
    frames.push_back({abstract_origin_of(entry), std::move(place)});
    place = place_in_attributes(entry, DW_AT_call_file, DW_AT_call_line);
    call = caller;
  }
  frames.push_back({abstract_origin_of(function->entry), std::move(place)});
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace rsvp
