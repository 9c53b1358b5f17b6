#include "symbols/elf/elf_binary.h"

#include <fmt/core.h>

#include <algorithm>

#include "symbols/demangle/symbol_name.h"
#include "symbols/elf/cfi/cfi_tables.h"
#include "symbols/elf/dwarf/debug_files.h"
#include "symbols/elf/dynamic_segment.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/go/go_table.h"

namespace rsvp {

namespace {

template <class Visit>
void for_each_symbol_of(const ElfFile& elf, Visit visit) {
  const auto visit_table = [&](Bytes symbols, Bytes strings) {
    for_each_symbol(symbols, strings, [&](const Elf64_Sym& symbol) { visit(symbol, strings); });
  };
  const DynamicTables dynamic = dynamic_tables_of(elf);
  visit_table(dynamic.symbols, dynamic.strings);
  const ElfSection* table = elf.section(".symtab");
  if (table != nullptr && table->header.sh_link < elf.sections().size())
    visit_table(table->bytes, elf.sections()[table->header.sh_link].bytes);
}

}  // namespace

void ElfBinary::for_each_function(const VisitFunction& visit) const {
  for_each_symbol_of(elf_, [&](const Elf64_Sym& symbol, Bytes strings) {
    // The symbol of an indirect function marks its resolver, not its code.
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return;
    const CodeRange code{{symbol.st_value}, {symbol.st_value + symbol.st_size}};
    visit(unversioned_name(symbol, strings), symbol.st_shndx == SHN_UNDEF ? CodeRange{} : code);
  });
}

std::string ElfBinary::variable_at(ModuleAddress address) const {
  std::string name;
  for_each_symbol_of(elf_, [&](const Elf64_Sym& symbol, Bytes strings) {
    const std::uint64_t offset = address.value - symbol.st_value;
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || offset >= symbol.st_size) return;
    name = name_of_symbol(unversioned_name(symbol, strings)).name;
    if (offset > 0) name += fmt::format("+{:#x}", offset);
  });
  return name;
}

std::optional<ModuleAddress> ElfBinary::variable_named(std::string_view symbol) const {
  std::optional<ModuleAddress> found;
  for_each_symbol_of(elf_, [&](const Elf64_Sym& each, Bytes strings) {
    if (ELF64_ST_TYPE(each.st_info) == STT_OBJECT && each.st_shndx != SHN_UNDEF &&
        unversioned_name(each, strings) == symbol)
      found = {each.st_value};
  });
  return found;
}

bool ElfBinary::is_data(ModuleAddress address) const {
  return std::ranges::any_of(elf_.segments(), [address](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
           address.value - segment.p_vaddr < segment.p_memsz;
  });
}

std::optional<CodeRange> ElfBinary::function_starting_at(ModuleAddress start) const {
  const auto entry = CfiTables(elf_).entry_at(start);
  // A signal frame's entry begins a byte before its first instruction.
  if (!entry || entry->code.begin != start || entry->common.is_signal_frame) return std::nullopt;
  return entry->code;
}

std::optional<ModuleAddress> ElfBinary::noted_address(std::string_view owner, std::uint32_t type) const {
  const Bytes note = elf_.note(owner, type);
  if (note.size() < sizeof(std::uint64_t)) return std::nullopt;
  const auto offset = static_cast<std::uint64_t>(note.data() - elf_.bytes().data());
  for (const Elf64_Phdr& segment : elf_.segments()) {
    if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
      return ModuleAddress{segment.p_vaddr + (offset - segment.p_offset) + value_at<std::uint64_t>(note, 0)};
  }
  return std::nullopt;
}

std::unique_ptr<BinaryFile> ElfBinary::stripped_symbols(const std::string& path, const FileTree& tree) const {
  if (elf_.section(".symtab") != nullptr) return nullptr;
  std::vector<Warning> warnings;  // dropped: symbolization reports the same ones
  auto separate = DebugFiles(tree, path, warnings).find_separate(elf_);
  auto found = separate ? std::optional(std::move(separate->elf)) : mini_debug_info_of(elf_);
  return found ? std::make_unique<ElfBinary>(std::move(*found)) : nullptr;
}

bool ElfBinary::debug_data_mentions(std::string_view identifier) const {
  const DebugSection strings = read_debug_section(elf_, ".debug_str");
  return as_text(strings.bytes).find('\0' + std::string(identifier) + '\0') != std::string_view::npos;
}

bool ElfBinary::is_go(ModuleAddress function) const {
  return GoTable(elf_).place_of(function).has_value();
}

std::unique_ptr<BinaryFile> open_binary(MappedFile bytes) {
  return std::make_unique<ElfBinary>(std::move(bytes));
}

// An ELF file holds one build. An archive can hold many, uncompressed and each at the start of a page, and
// then the nearest that starts before the offset is the one.
std::optional<MappedFile> map_build_at(const RegularFile& file, std::uint64_t file_offset) {
  constexpr std::uint64_t kPage = 4096;
  constexpr std::uint64_t kMaxBytesBeforeCode = 64U << 20U;
  if (file.read(0, SELFMAG) == ELFMAG) return MappedFile::map(file);
  for (std::uint64_t back = 0; back < std::min(file_offset, kMaxBytesBeforeCode); back += kPage) {
    if (file.read(file_offset - back, SELFMAG) == ELFMAG) return MappedFile::map(file, file_offset - back);
  }
  return MappedFile::map(file);
}

std::optional<MappedFile> map_build_with_id(const RegularFile& file, const std::string& /*build_id*/) {
  return MappedFile::map(file);
}

}  // namespace rsvp
