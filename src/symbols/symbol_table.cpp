#include "symbols/symbol_table.h"

#include <tuple>

#include "symbols/dynamic_segment.h"
#include "symbols/symbol_name.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxSymbols = std::size_t{1} << 23U;

// Lower is better: malloc before __libc_malloc before __GI___libc_malloc.
auto alias_rank(const Symbol& symbol) {
  return std::tuple(symbol.size == 0, symbol.table, symbol.type == STT_NOTYPE, symbol.binding == STB_LOCAL,
                    symbol.name.find_first_not_of('_'), symbol.name.size(), symbol.name);
}

bool marks_code(const Elf64_Sym& symbol, const ElfFile& elf) {
  if (symbol.st_shndx == SHN_UNDEF || symbol.st_value == 0) return false;
  const unsigned type = ELF64_ST_TYPE(symbol.st_info);
  if (type == STT_FUNC || type == STT_GNU_IFUNC) return true;
  // Assembly often gives its functions no type.
  return type == STT_NOTYPE && symbol.st_shndx < elf.sections().size() &&
         (elf.sections()[symbol.st_shndx].header.sh_flags & SHF_EXECINSTR) != 0;
}

std::size_t hash_of_name(std::string_view base) {
  return std::hash<std::string_view>{}(base);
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
  for_each_record<Elf64_Sym>(symbols, [&](const Elf64_Sym& found) {
    ++index;
    // Hidden functions become local too. bfd lists them under a file without a name.
    if (ELF64_ST_TYPE(found.st_info) == STT_FILE)
      file = string_at(strings, found.st_name).empty() ? 0 : index;
    if (!marks_code(found, elf) || symbols_.size() >= kMaxSymbols) return;
    const std::string_view versioned = string_at(strings, found.st_name);
    const std::string_view name = versioned.substr(0, versioned.find('@'));
    if (name.empty()) return;
    const bool is_static =
        ELF64_ST_BIND(found.st_info) == STB_LOCAL && ELF64_ST_VISIBILITY(found.st_other) == STV_DEFAULT;
    lists_static_functions_ |= is_static;
    symbols_.push_back({.name = name,
                        .address = {found.st_value},
                        .size = found.st_size,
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
  // Names are no sort key, since those in a mapped file can change while it is sorted.
  std::ranges::sort(symbols_, {}, &Symbol::address);
  for (std::size_t index = 1; index < symbols_.size(); ++index) {
    Symbol& earlier = symbols_[index - 1];
    Symbol& later = symbols_[index];
    if (earlier.address == later.address && alias_rank(earlier) < alias_rank(later))
      std::swap(earlier, later);
  }
  by_name_hash_.clear();
  sized_ = {};
  for (const Symbol& symbol : symbols_)
    sized_.add({symbol.address, symbol.address + symbol.size}, symbol.address);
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
                                             CallFrames& frames) const {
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

const Symbol* SymbolTable::function_at(ModuleAddress address, const ElfFile& elf, CallFrames& frames) {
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
  if (by_name_hash_.empty()) {
    for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
      by_name_hash_.emplace_back(hash_of_name(parts_of_symbol(symbols_[index].name).base), index);
    }
    std::ranges::sort(by_name_hash_);
  }
  std::vector<const Symbol*> found;
  const auto hash_part = [](const auto& entry) { return entry.first; };
  for (const auto& [hash, index] :
       std::ranges::equal_range(by_name_hash_, hash_of_name(base), {}, hash_part)) {
    if (parts_of_symbol(symbols_[index].name).base == base) found.push_back(&symbols_[index]);
  }
  return found;
}

}  // namespace rsvp
