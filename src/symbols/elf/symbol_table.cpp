#include "symbols/elf/symbol_table.h"

#include <bit>
#include <functional>
#include <tuple>
#include <utility>

#include "symbols/demangle/symbol_name.h"
#include "symbols/elf/dynamic_segment.h"
#include "symbols/elf/elf_symbols.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxSymbols = std::size_t{1} << 23U;
constexpr std::size_t kMaxFoldedNames = 64;
constexpr std::uint64_t kMaxLabelledCodeBytes = std::uint64_t{1} << 20U;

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

bool may_be_label(const Symbol& symbol) {
  return symbol.size == 0 && symbol.type == STT_NOTYPE && symbol.binding == STB_LOCAL;
}

bool is_mangled(std::string_view name) {
  return name.starts_with("_Z") || name.starts_with("_R");
}

// A C library gives a function a second name on purpose by making it weak, or by starting it with an
// underscore.
bool may_be_folded(const Symbol& symbol) {
  return symbol.type == STT_FUNC && symbol.size != 0 &&
         (is_mangled(symbol.name) || (symbol.binding != STB_WEAK && !symbol.name.starts_with('_')));
}

// gold, lld and mold can fold identical code, and each signs its output. The GNU linker does neither.
bool is_from_folding_linker(const ElfFile& elf) {
  const ElfSection* comments = elf.section(".comment");
  const std::string_view text = comments != nullptr ? as_text(comments->bytes) : "";
  return elf.section(".note.gnu.gold-version") != nullptr || text.find("LLD") != std::string_view::npos ||
         text.find("mold") != std::string_view::npos;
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
  linker_can_fold_ |= is_from_folding_linker(elf);
  labelled_code_.clear();
  owners_.clear();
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

std::vector<const Symbol*> SymbolTable::folded_into(const Symbol& function) const {
  std::vector<const Symbol*> folded;
  for (const Symbol& other : std::ranges::equal_range(symbols_, function.address, {}, &Symbol::address)) {
    if (folded.size() == kMaxFoldedNames) break;
    if (other.name == function.name || other.size != function.size || !may_be_folded(other) ||
        !may_be_folded(function))
      continue;
    // Compilers fold only functions whose addresses nobody can compare: static ones, and those of classes.
    const auto compiler_may_fold = [](const Symbol& symbol) {
      return symbol.file != 0 || is_mangled(symbol.name);
    };
    if (linker_can_fold_ || compiler_may_fold(other) || compiler_may_fold(function)) folded.push_back(&other);
  }
  return folded;
}

std::optional<ModuleAddress> SymbolTable::next_start(ModuleAddress address, const ElfFile& elf,
                                                     CfiTables& frames) {
  sort();
  while (true) {
    const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
    if (after == symbols_.end()) return std::nullopt;
    address = after->address;
    if (!is_label(*last_starting_by(address), elf, frames)) return address;
  }
}

// The code from the last certain function before a symbol to the next one.
const CodeEntrances* SymbolTable::entrances_around(const Symbol& symbol, const ElfFile& elf) {
  const auto entrances_of = [](const LabelledCode& code) {
    return code.entrances ? &*code.entrances : nullptr;
  };
  if (const auto known = labelled_code_.upper_bound(symbol.address);
      known != labelled_code_.end() && known->second.range.contains(symbol.address))
    return entrances_of(known->second);
  const ElfSection* section = elf.code_section_at(symbol.address);
  if (section == nullptr) return nullptr;
  const auto is_certain = std::not_fn(may_be_label);
  const auto at = symbols_.begin() + (&symbol - symbols_.data());
  const auto before = std::find_if(std::reverse_iterator(at), symbols_.rend(), is_certain);
  const auto after = std::find_if(at, symbols_.end(), is_certain);
  CodeRange code = section->range();
  if (before != symbols_.rend()) code.begin = std::max(code.begin, before->address);
  if (after != symbols_.end()) code.end = std::min(code.end, after->address);
  LabelledCode& added = labelled_code_[code.end] = {code};
  if (code.size() <= kMaxLabelledCodeBytes)
    added.entrances.emplace(slice(elf.bytes_at(code.begin), 0, code.size()), code.begin);
  return entrances_of(added);
}

// Assemblers list the labels inside a function just as they list a local function that was given no type.
bool SymbolTable::is_label(const Symbol& symbol, const ElfFile& elf, CfiTables& frames) {
  if (!may_be_label(symbol)) return false;
  const auto entry = frames.entry_at(symbol.address);
  if (entry && entry->code.begin == symbol.address) return false;
  // nasm's local labels, such as blend.row, and those in its macros, such as ..@12.row.
  if (symbol.name.find('.') != std::string_view::npos) return true;
  const CodeEntrances* entrances = entrances_around(symbol, elf);
  return entrances != nullptr && !entrances->is_called(symbol.address) &&
         (entry || entrances->is_reached_from_before(symbol.address));
}

// A label stands for its function if that has no symbol, or one that ends too soon.
const Symbol* SymbolTable::owner_of(const Symbol* symbol, const ElfFile& elf, CfiTables& frames) {
  const ElfSection* section = elf.code_section_at(symbol->address);
  std::vector<const Symbol*> labels;
  while (!owners_.contains(symbol) && is_label(*symbol, elf, frames)) {
    labels.push_back(symbol);
    const Symbol* before = last_starting_by(symbol->address - 1);
    if (before == nullptr || before->size != 0 || section == nullptr ||
        !section->range().contains(before->address) || sized_.find(before->address) != nullptr)
      break;
    symbol = before;
  }
  if (const auto known = owners_.find(symbol); known != owners_.end()) symbol = known->second;
  for (const Symbol* label : labels) owners_[label] = symbol;
  return symbol;
}

const Symbol* SymbolTable::unsized_symbol_at(ModuleAddress address, const ElfFile& elf, CfiTables& frames) {
  const Symbol* symbol = last_starting_by(address);
  if (symbol != nullptr) symbol = owner_of(symbol, elf, frames);
  const ElfSection* section = elf.code_section_at(address);
  if (symbol == nullptr || symbol->size != 0 || sized_.find(symbol->address) != nullptr) return nullptr;
  if (const auto entry = frames.entry_at(symbol->address))
    return entry->code.contains(address) ? symbol : nullptr;
  // Assembly with neither sizes nor unwind data: the next symbol ends it, provided that none were stripped.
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
