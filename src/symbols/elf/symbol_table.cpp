#include "symbols/elf/symbol_table.h"

#include <bit>
#include <tuple>
#include <utility>

#include "symbols/demangle/symbol_name.h"
#include "symbols/elf/dynamic_segment.h"
#include "symbols/elf/elf_symbols.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxSymbols = std::size_t{1} << 23U;

// malloc comes before __libc_malloc, and that before __GI___libc_malloc. Reading a name is the slow part.
bool is_better_alias(const Symbol& first, const Symbol& second) {
  const auto kind = [](const Symbol& symbol) {
    return std::tuple(symbol.size == 0, symbol.table, symbol.type == STT_NOTYPE, symbol.binding == STB_LOCAL);
  };
  const auto spelling = [](const Symbol& symbol) {
    return std::tuple(symbol.name.find_first_not_of('_'), symbol.name.size(), symbol.name);
  };
  return kind(first) != kind(second) ? kind(first) < kind(second) : spelling(first) < spelling(second);
}

bool marks_code(const Elf64_Sym& symbol, const ElfFile& elf) {
  if (symbol.st_shndx == SHN_UNDEF || symbol.st_value == 0) return false;
  const unsigned type = ELF64_ST_TYPE(symbol.st_info);
  if (type == STT_FUNC || type == STT_GNU_IFUNC) return true;
  // Assembly often gives its functions no type.
  return type == STT_NOTYPE && symbol.st_shndx < elf.sections().size() &&
         (elf.sections()[symbol.st_shndx].header.sh_flags & SHF_EXECINSTR) != 0;
}

// Arm's tools mark where code and data begin, with "$x", "$d" or "$x.12".
bool is_mapping_symbol(std::string_view name) {
  return (name.starts_with("$x") || name.starts_with("$d")) && (name.size() == 2 || name[2] == '.');
}

std::uint32_t hash_of_name(std::string_view base) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>{}(base));
}

}  // namespace

void SymbolTable::add_dynamic_symbols(const ElfFile& elf) {
  const DynamicTables tables = dynamic_tables_of(elf);
  add(tables.symbols, tables.strings, elf);
}

void SymbolTable::add_static_symbols(const ElfFile& elf) {
  const ElfSection* section = elf.section(".symtab");
  if (section == nullptr || section->header.sh_link >= elf.sections().size()) return;
  add(section->bytes, elf.sections()[section->header.sh_link].bytes, elf);
}

void SymbolTable::add(Bytes symbols, Bytes strings, const ElfFile& elf) {
  std::uint32_t index = 0;
  std::uint32_t file = 0;
  symbols_.reserve(std::min(kMaxSymbols, symbols_.size() + symbols.size() / sizeof(Elf64_Sym)));
  for_each_symbol(symbols, strings, [&](const Elf64_Sym& found) {
    ++index;
    // Hidden functions become local too. bfd lists them under a file without a name.
    if (ELF64_ST_TYPE(found.st_info) == STT_FILE)
      file = string_at(strings, found.st_name).empty() ? 0 : index;
    if (!marks_code(found, elf) || symbols_.size() >= kMaxSymbols) return;
    const std::string_view name = unversioned_name(found, strings);
    if (name.empty() || is_mapping_symbol(name)) return;
    const bool is_static =
        ELF64_ST_BIND(found.st_info) == STB_LOCAL && ELF64_ST_VISIBILITY(found.st_other) == STV_DEFAULT;
    lists_static_functions_ |= is_static;
    symbols_.push_back({.name = name,
                        .address = {found.st_value},
                        .size = found.st_size,
                        .base_hash = hash_of_name(parts_of_symbol(name).base),
                        .file = is_static ? file : 0,
                        .table = table_count_,
                        .binding = static_cast<std::uint8_t>(ELF64_ST_BIND(found.st_info)),
                        .type = static_cast<std::uint8_t>(ELF64_ST_TYPE(found.st_info))});
  });
  ++table_count_;
  is_sorted_ = false;
}

void SymbolTable::sort() {
  if (std::exchange(is_sorted_, true)) return;
  // Not sorted by name: the names are in a mapped file, which can change during the sort.
  std::ranges::sort(symbols_, {}, &Symbol::address);
  for (std::size_t index = 1; index < symbols_.size(); ++index) {
    Symbol& earlier = symbols_[index - 1];
    Symbol& later = symbols_[index];
    if (earlier.address == later.address && is_better_alias(earlier, later)) std::swap(earlier, later);
  }
  first_by_hash_.assign(std::bit_ceil(symbols_.size()), {});
  for (std::size_t index = symbols_.size(); index-- > 0;) {
    Id<Symbol>& first = first_by_hash_[symbols_[index].base_hash & (first_by_hash_.size() - 1)];
    symbols_[index].next_by_hash = std::exchange(first, Id<Symbol>::at(index));
  }
  sized_ = {};
  CodeRange last;
  for (const Symbol& symbol : symbols_) {
    const CodeRange range{symbol.address, symbol.address + symbol.size};
    if (std::exchange(last, range) != range) sized_.add(range, symbol.address);
  }
  sized_.sort();
}

const Symbol* SymbolTable::last_starting_by(ModuleAddress address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  return after == symbols_.begin() ? nullptr : &*std::prev(after);
}

std::optional<ModuleAddress> SymbolTable::next_start(ModuleAddress address) {
  sort();
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  return after == symbols_.end() ? std::nullopt : std::optional(after->address);
}

const Symbol* SymbolTable::unsized_symbol_at(ModuleAddress address, const ElfFile& elf,
                                             CfiTables& frames) const {
  const Symbol* symbol = last_starting_by(address);
  if (symbol == nullptr || symbol->size != 0 || sized_.find(symbol->address) != nullptr) return nullptr;
  if (const auto entry = frames.entry_at(symbol->address))
    return entry->code.contains(address) ? symbol : nullptr;
  // Assembly with neither sizes nor unwind data: the next symbol ends it, provided that none were stripped.
  const ElfSection* section = elf.code_section_at(address);
  const bool reaches = lists_static_functions_ && section != nullptr &&
                       section->range().contains(symbol->address) &&
                       !frames.covers_any(symbol->address, address);
  return reaches ? symbol : nullptr;
}

const Symbol* SymbolTable::function_at(ModuleAddress address, const ElfFile& elf, CfiTables& frames) {
  sort();
  const auto* sized = sized_.find(address);
  const Symbol* symbol =
      sized != nullptr ? last_starting_by(sized->value) : unsized_symbol_at(address, elf, frames);
  return symbol == nullptr ? nullptr : last_starting_by(start_of_original(*symbol));
}

ModuleAddress SymbolTable::start_of_original(const Symbol& symbol) {
  const SymbolParts parts = parts_of_symbol(symbol.name);
  if (!parts.is_clone) return symbol.address;
  const bool is_shared = names_one_function(parts.base);

  // The function itself if it is there, and otherwise the first of its clones stands for all.
  const Symbol* best = nullptr;
  std::tuple<bool, bool, bool> best_fit;
  for (const Symbol* other : named(parts.base)) {
    const SymbolParts others = parts_of_symbol(other->name);
    const bool same_file = other->file == symbol.file;
    const bool same_name = others.original == parts.original;
    const bool is_global_original = other->file == 0 && !others.is_clone;
    // Link-time optimisation may rename a function after cloning it.
    const bool was_renamed = parts.original == parts.base && !others.is_clone;
    if (!(same_file || is_shared || is_global_original) || !(same_name || was_renamed)) continue;
    const std::tuple fit{!others.is_clone, same_name, same_file && !is_shared};
    if (best != nullptr && fit <= best_fit) continue;
    best = other;
    best_fit = fit;
  }
  return best != nullptr ? best->address : symbol.address;
}

std::vector<const Symbol*> SymbolTable::named(std::string_view base) {
  sort();
  const std::uint32_t hash = hash_of_name(base);
  std::vector<const Symbol*> found;
  for (Id<Symbol> next = first_by_hash_[hash & (first_by_hash_.size() - 1)]; next;) {
    const Symbol& symbol = symbols_[next.value];
    if (symbol.base_hash == hash && parts_of_symbol(symbol.name).base == base) found.push_back(&symbol);
    next = symbol.next_by_hash;
  }
  return found;
}

}  // namespace rsvp
