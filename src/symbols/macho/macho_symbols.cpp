#include "symbols/macho/macho_symbols.h"

#include <tuple>

namespace rsvp {
namespace {

constexpr std::size_t kMaxMachOSameNamed = 16;

struct MachOAlias {
  ModuleAddress address;
  std::string_view name;
  bool is_local = false;

  // malloc comes before _malloc_base.
  auto rank() const { return std::tuple(is_local, name.find_first_not_of('_'), name.size(), name); }
};

}  // namespace

void MachOSymbols::add(const MachOFile& file) {
  std::vector<MachOAlias> aliases;
  file.for_each_symbol([&](const macho::Symbol& symbol) {
    if (!symbol.is_defined() || file.code_section_at({symbol.value}) == nullptr) return;
    const std::string_view name = file.name_of(symbol);
    if (!name.empty() && at({symbol.value}).empty())
      aliases.push_back({{symbol.value}, name, !symbol.is_exported()});
  });
  // Not sorted by name: the names are in a mapped file, which can change during the sort.
  std::ranges::sort(aliases, {}, &MachOAlias::address);
  const auto known = static_cast<std::ptrdiff_t>(entries_.size());
  for (auto first = aliases.begin(); first != aliases.end();) {
    const auto end = std::ranges::upper_bound(first, aliases.end(), first->address, {}, &MachOAlias::address);
    entries_.push_back({first->address, std::ranges::min_element(first, end, {}, &MachOAlias::rank)->name});
    first = end;
  }
  std::ranges::inplace_merge(entries_, entries_.begin() + known, {}, &Entry::address);
  by_hash_.clear();
}

std::string_view MachOSymbols::at(ModuleAddress address) const {
  const auto found = std::ranges::lower_bound(entries_, address, {}, &Entry::address);
  return found != entries_.end() && found->address == address ? found->name : std::string_view{};
}

std::vector<ModuleAddress> MachOSymbols::addresses_of(std::string_view name) {
  const std::hash<std::string_view> hash;
  if (by_hash_.empty()) {
    for (const Entry& entry : entries_) by_hash_.emplace_back(hash(entry.name), entry.address);
    std::ranges::sort(by_hash_);
  }
  std::vector<ModuleAddress> addresses;
  const std::size_t wanted = hash(name);
  for (auto found = std::ranges::lower_bound(by_hash_, std::pair(wanted, ModuleAddress{}));
       found != by_hash_.end() && found->first == wanted && addresses.size() < kMaxMachOSameNamed; ++found) {
    if (at(found->second) == name) addresses.push_back(found->second);
  }
  return addresses;
}

}  // namespace rsvp
