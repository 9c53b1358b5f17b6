#include "symbols/elf/real_functions.h"

#include <fmt/core.h>

#include "base/text.h"
#include "symbols/elf/dynamic_segment.h"
#include "symbols/elf/elf_cpu.h"

namespace rsvp {
namespace {

std::string identity_of_start(ModuleAddress start) {
  return fmt::format("{:#x}", start.value);
}

}  // namespace

RealFunctions::RealFunctions(const ElfFile& elf, std::string module_name)
    : elf_(elf), module_name_(std::move(module_name)), frames_(elf), go_(elf) {
  // People know the exported names best. A full table repeats them, unless it was partly stripped.
  symbols_.add_dynamic_symbols(elf);
  symbols_.add_static_symbols(elf);
  mini_debug_info_ = mini_debug_info_of(elf);
  if (mini_debug_info_) symbols_.add_static_symbols(*mini_debug_info_);
}

void RealFunctions::add_symbols_of(const ElfFile& debug_file) {
  if (elf_.section(".symtab") != nullptr) return;
  symbols_.add_static_symbols(debug_file);
  demangled_.clear();
}

std::optional<NamedFrame> RealFunctions::named_at(ModuleAddress address) {
  if (const auto place = go_.place_of(address); place && !place->function.empty()) {
    NamedFrame frame = frame_named(identity_of_start(place->code.begin), name_from_source(place->function));
    const GoLine line = go_.line_at(address);
    frame.file = line.file;
    frame.line = line.line;
    return frame;
  }
  if (auto stub = plt_stub_at(address)) return stub;
  const Symbol* symbol = symbols_.function_at(address, elf_, frames_);
  if (symbol == nullptr) return std::nullopt;
  return frame_named(identity_of_start(symbol->address), demangled(*symbol).name);
}

bool RealFunctions::is_shared(ModuleAddress address) {
  const Symbol* symbol = symbols_.function_at(address, elf_, frames_);
  return symbol != nullptr && demangled(*symbol).is_shared;
}

const RealFunctions::Demangled& RealFunctions::demangled(const Symbol& symbol) {
  const auto [known, is_new] = demangled_.try_emplace(symbol.name.data());
  if (!is_new) return known->second;
  std::vector<FunctionName> names{name_of_symbol(symbol.name)};
  for (const Symbol* other : symbols_.folded_into(symbol)) names.push_back(name_of_symbol(other->name));
  FunctionName name = name_for_any_of(names);
  const bool is_shared = name.name != names.front().name;
  return known->second = {std::move(name), is_shared};
}

std::optional<NamedFrame> RealFunctions::unnamed_at(ModuleAddress address) {
  std::optional<ModuleAddress> start;
  if (const auto entry = frames_.entry_at(address)) start = entry->code.begin;
  if (const auto place = plt_place_of(elf_, address)) start = place->stub;
  if (!start) return std::nullopt;
  const std::string name = printable(fmt::format("{}+{:#x}", module_name_, start->value));
  return NamedFrame{.identity = name, .name = name, .full_name = name, .unnamed = true};
}

std::vector<ModuleAddress> RealFunctions::addresses_of(std::string_view symbol) {
  std::vector<ModuleAddress> addresses;
  for (const Symbol* found : symbols_.named(symbol)) addresses.push_back(found->address);
  return addresses;
}

CodeRange RealFunctions::range_of(const Symbol& symbol) {
  if (symbol.size > 0) return {symbol.address, symbol.address + symbol.size};
  if (const auto entry = frames_.entry_at(symbol.address)) return {symbol.address, entry->code.end};
  const ElfSection* section = elf_.code_section_at(symbol.address);
  const ModuleAddress end = section != nullptr ? section->range().end : symbol.address;
  return {symbol.address, std::min(end, symbols_.next_start(symbol.address, elf_, frames_).value_or(end))};
}

std::vector<CodePart> RealFunctions::parts_at(ModuleAddress address) {
  if (const auto place = go_.place_of(address)) return {{.range = place->code}};
  if (const auto place = plt_place_of(elf_, address))
    return {{{place->stub, place->stub + place->stub_size}}};
  std::vector<CodePart> parts;
  if (const Symbol* function = symbols_.function_at(address, elf_, frames_)) {
    for (const Symbol* part : symbols_.named(parts_of_symbol(function->name).base)) {
      if (symbols_.function_at(part->address, elf_, frames_) != function) continue;
      parts.push_back(
          {range_of(*part), printable(part->name.substr(parts_of_symbol(part->name).original.size()))});
    }
  }
  // A cold part may be named after an alias.
  if (std::ranges::none_of(parts, [&](const CodePart& part) { return part.range.contains(address); })) {
    if (const auto entry = frames_.entry_at(address)) parts.push_back({entry->code});
  }
  return parts;
}

std::string RealFunctions::callee_in_slot(ModuleAddress slot) {
  const auto relocation = relocation_of(slot);
  const auto type = relocation ? ELF64_R_TYPE(relocation->r_info) : 0;
  if (type == kElfCpu.global_data || type == kElfCpu.jump_slot || type == kElfCpu.chosen_at_startup)
    return name_of_symbol(symbol_for_slot(slot)).name;
  // Any other slot is a variable, whose first value says nothing about later ones.
  const ElfSection* table = elf_.section(".got");
  if (table == nullptr || !table->range().contains(slot)) return {};
  const auto callee = named_at({type == kElfCpu.relative ? static_cast<std::uint64_t>(relocation->r_addend)
                                                         : value_at<std::uint64_t>(elf_.bytes_at(slot), 0)});
  return callee ? callee->name : std::string();
}

std::optional<NamedFrame> RealFunctions::plt_stub_at(ModuleAddress address) {
  const auto place = plt_place_of(elf_, address);
  const std::string_view symbol = place && place->got_slot ? symbol_for_slot(*place->got_slot) : "";
  if (symbol.empty()) return std::nullopt;
  const FunctionName callee = name_of_symbol(symbol);
  return frame_named(identity_of_start(place->stub), {callee.name + "@plt", callee.full_name + "@plt"});
}

std::optional<Elf64_Rela> RealFunctions::relocation_of(ModuleAddress slot) const {
  const DynamicTables tables = dynamic_tables_of(elf_);
  // A static binary has no dynamic segment, but has stubs for indirect functions (IFUNC).
  const ElfSection* section = elf_.section(".rela.plt");
  std::optional<Elf64_Rela> found;
  for (const Bytes relocations :
       {section != nullptr ? section->bytes : tables.plt_relocations, tables.relocations}) {
    if (found) break;
    for_each_record<Elf64_Rela>(relocations, [&](const Elf64_Rela& relocation) {
      if (relocation.r_offset == slot.value) found = relocation;
    });
  }
  return found;
}

std::string_view RealFunctions::symbol_for_slot(ModuleAddress got_slot) {
  const auto found = relocation_of(got_slot);
  if (!found) return {};
  if (ELF64_R_TYPE(found->r_info) == kElfCpu.chosen_at_startup) {
    const Symbol* chooser =
        symbols_.function_at({static_cast<std::uint64_t>(found->r_addend)}, elf_, frames_);
    return chooser != nullptr ? chooser->name : std::string_view{};
  }
  const DynamicTables tables = dynamic_tables_of(elf_);
  const auto symbol = value_at<Elf64_Sym>(tables.symbols, ELF64_R_SYM(found->r_info) * sizeof(Elf64_Sym));
  return string_at(tables.strings, symbol.st_name);
}

}  // namespace rsvp
