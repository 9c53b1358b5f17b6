#include "capture/process/code_map.h"

namespace rsvp {
namespace {

// JIT compilers move through ever new addresses.
constexpr std::size_t kMaxCachedSites = 300'000;

}  // namespace

void CodeMap::add(const CodeMapping& mapping, std::optional<Timestamp> mapped_at) {
  Region added{mapping, modules_.of(process_, mapping, mapped_at)};
  if (mapping.kind == CodeMapping::Kind::File) files_changed_ = true;
  std::vector<Region> remainders;
  auto old = regions_.upper_bound(mapping.range.begin);
  while (old != regions_.end() && old->second.mapping.range.overlaps(mapping.range)) {
    const Region region = std::move(old->second);
    old = regions_.erase(old);
    if (region.module != added.module || !region.mapping.agrees_with(mapping)) sites_ = {};
    const Range<Address>& range = region.mapping.range;
    if (range.begin < mapping.range.begin)
      remainders.emplace_back(region).mapping.range.end = mapping.range.begin;
    if (mapping.range.end < range.end) {
      CodeMapping& upper = remainders.emplace_back(region).mapping;
      upper.range.begin = mapping.range.end;
      upper.file_offset += mapping.range.end - range.begin;
    }
  }
  for (Region& region : remainders) regions_.emplace(region.mapping.range.end, std::move(region));
  regions_.emplace(mapping.range.end, std::move(added));
}

void CodeMap::fill_gaps(const std::vector<CodeMapping>& mappings) {
  for (const CodeMapping& mapping : mappings) {
    const auto region = regions_.upper_bound(mapping.range.begin);
    const bool is_gap = region == regions_.end() || !region->second.mapping.range.overlaps(mapping.range);
    const bool has_grown = !is_gap && region->second.mapping.agrees_with(mapping) &&
                           region->second.mapping.range.size() < mapping.range.size();
    if (is_gap || has_grown) add(mapping);
  }
}

void CodeMap::replace_all(std::span<const CodeMapping> mappings) {
  const Regions old = std::exchange(regions_, {});
  for (const CodeMapping& mapping : mappings) {
    const auto same = old.find(mapping.range.end);
    if (same != old.end() && same->second.mapping == mapping && !overlaps_any(mapping.range)) {
      regions_.insert(*same);
    } else {
      add(mapping);
    }
  }
  // Cached rules stay good unless a region has gone.
  for (const auto& [end, region] : old) {
    const auto kept = regions_.upper_bound(region.mapping.range.begin);
    if (kept == regions_.end() || kept->second.module != region.module ||
        !kept->second.mapping.agrees_with(region.mapping) ||
        !kept->second.mapping.range.overlaps(region.mapping.range)) {
      sites_ = {};
      files_changed_ = true;
    }
  }
}

void CodeMap::reopen_overwritten(Timestamp since) {
  std::vector<CodeMapping> outdated;
  for (const auto& [end, region] : regions_) {
    if (region.load_bias && Modules::is_overwritten(process_, *region.module, region.mapping))
      outdated.push_back(region.mapping);
  }
  for (const CodeMapping& mapping : outdated) add(mapping, since);
}

std::optional<std::vector<CodeMapping>> CodeMap::take_changed_files() {
  if (!std::exchange(files_changed_, false)) return std::nullopt;
  std::vector<CodeMapping> files;
  for (const auto& [end, region] : regions_) {
    if (region.mapping.kind == CodeMapping::Kind::File) files.push_back(region.mapping);
  }
  return files;
}

bool CodeMap::overlaps_any(const Range<Address>& range) const {
  const auto region = regions_.upper_bound(range.begin);
  return region != regions_.end() && region->second.mapping.range.overlaps(range);
}

CodeMap::Region* CodeMap::ready_region_at(Address address) {
  const auto entry = regions_.upper_bound(address);
  if (entry == regions_.end() || !entry->second.mapping.range.contains(address)) return nullptr;
  Region& region = entry->second;
  if (region.load_bias) return &region;

  const CodeMapping& mapping = region.mapping;
  modules_.make_ready(process_, *region.module, mapping);
  // JIT code goes by the target's own addresses, and code that no binary describes by file offsets.
  ModuleAddress begin{region.module->kind == LoadedModule::Kind::Jit ? mapping.range.begin.value
                                                                     : mapping.file_offset};
  if (const auto& table = region.module->unwind_table) {
    begin = table->address_of_mapping(mapping.file_offset, mapping.range.size()).value_or(begin);
  }
  region.load_bias = mapping.range.begin.value - begin.value;
  return &region;
}

const CodeSite* CodeMap::site_at(CodeAddress address) {
  // User addresses leave the top bits free, so other values are garbage, or the kernel's.
  const std::uint64_t value = address.lookup_address().value;
  if (value >> 62U != 0) return nullptr;
  const std::uint64_t key = value << 1U | (address.is_caller() ? 1U : 0U);
  if (const CodeSite* site = sites_.find(key)) return site;

  Region* region = ready_region_at(address.lookup_address());
  if (region == nullptr) return nullptr;
  const ModuleAddress in_module{value - *region->load_bias};
  CodeSite site{.location = modules_.location(process_, *region->module, in_module)};
  if (const auto& table = region->module->unwind_table)
    site.rule = table->rule_at(in_module, address.is_caller());
  if (sites_.size() >= kMaxCachedSites) sites_ = {};
  return &sites_.find_or_insert(key, [&] { return site; });
}

std::optional<LoadedEhFrame> CodeMap::eh_frame_at(CodeAddress address) {
  const Region* region = ready_region_at(address.lookup_address());
  if (region == nullptr || !region->module->unwind_table) return std::nullopt;
  const auto entry =
      region->module->unwind_table->eh_frame_entry({address.lookup_address().value - *region->load_bias});
  return entry ? std::optional(LoadedEhFrame{*entry, *region->load_bias}) : std::nullopt;
}

}  // namespace rsvp
