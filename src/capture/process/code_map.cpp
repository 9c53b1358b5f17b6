#include "capture/process/code_map.h"

#include <algorithm>

namespace rsvp {
namespace {

// JIT compilers move through ever new addresses.
constexpr std::size_t kMaxCachedSites = 300'000;

}  // namespace

const LoadedModule& CodeMap::add(const CodeMapping& mapping, std::optional<Timestamp> mapped_at) {
  Region added{mapping, modules_.of(process_, mapping, mapped_at)};
  if (mapping.kind == CodeMapping::Kind::File) files_changed_ = true;
  note_if_overwritten(*added.module);
  if (added.module->unwind_table)
    std::erase_if(outside_binaries_, [&](const Range<Address>& gap) { return gap.overlaps(mapping.range); });
  std::vector<Region> remainders;
  auto old = regions_.upper_bound(mapping.range.begin);
  while (old != regions_.end() && old->second.mapping.range.overlaps(mapping.range)) {
    const Region region = std::move(old->second);
    old = regions_.erase(old);
    if (region.module != added.module || !region.mapping.agrees_with(mapping)) forget_sites();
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
  return *regions_.insert_or_assign(mapping.range.end, std::move(added)).first->second.module;
}

void CodeMap::copy_from(const CodeMap& parent) {
  regions_ = parent.regions_;
  reopen_at_ = parent.reopen_at_;
  files_changed_ = true;
  // From here on, each generates code of its own.
  for (auto& [end, region] : regions_) {
    if (region.module->kind == LoadedModule::Kind::Jit)
      region = {region.mapping, modules_.of(process_, {region.mapping.range})};
  }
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
  if (mappings.empty()) outside_binaries_.clear();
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
      forget_sites();
      files_changed_ = true;
    }
  }
}

void CodeMap::reopen_overwritten(Timestamp since) {
  std::vector<CodeMapping> outdated;
  for (const auto& [end, region] : regions_) {
    const bool is_known = region.load_bias || region.module->kind == LoadedModule::Kind::Overwritten;
    if (is_known && Modules::is_overwritten(process_, *region.module, region.mapping))
      outdated.push_back(region.mapping);
  }
  for (const CodeMapping& mapping : outdated) add(mapping, since);
}

// A mapping shows what its file holds. So only the stacks from before a write are in doubt, and a library
// that was merely touched has its names again after that.
void CodeMap::pass_time(Timestamp time) {
  if (!reopen_at_ || time <= *reopen_at_) return;
  reopen_at_.reset();
  reopen_overwritten(time);
}

void CodeMap::note_if_overwritten(const LoadedModule& module) {
  if (module.kind == LoadedModule::Kind::Overwritten)
    reopen_at_ = std::max(module.written_by, reopen_at_.value_or(module.written_by));
}

std::optional<std::vector<CodeMapping>> CodeMap::take_changed_files() {
  if (!std::exchange(files_changed_, false)) return std::nullopt;
  std::vector<CodeMapping> files;
  for (const auto& [end, region] : regions_) {
    if (region.mapping.kind == CodeMapping::Kind::File) files.push_back(region.mapping);
  }
  return files;
}

void CodeMap::forget_sites() {
  sites_ = {};
  jit_rules_.clear();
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
  note_if_overwritten(*region.module);
  // JIT code goes by the target's own addresses, and code that no binary describes by file offsets.
  ModuleAddress begin{region.module->kind == LoadedModule::Kind::Jit ? mapping.range.begin.value
                                                                     : mapping.file_offset};
  const auto& table = region.module->unwind_table;
  const auto in_binary =
      table ? table->address_of_mapping(mapping.file_offset, mapping.range.size()) : std::nullopt;
  if (in_binary) {
    table->set_origin(mapping.path, process_.file_tree());
  } else if (adopt_original(region, address)) {
    return &region;
  }
  region.load_bias = mapping.range.begin.value - in_binary.value_or(begin).value;
  return &region;
}

// For a region that is no binary's. This waits for a stack to reach it, since the code is there by then.
bool CodeMap::adopt_original(Region& region, Address address) {
  const auto holds_it = [&](const Range<Address>& gap) { return gap.contains(address); };
  if (region.mapping.kind == CodeMapping::Kind::Kernel || std::ranges::any_of(outside_binaries_, holds_it))
    return false;
  const CodeCopy origin = process_.origin_of_code(region.mapping, address);
  if (holds_it(origin.outside_binaries)) outside_binaries_.push_back(origin.outside_binaries);
  SharedModule original = origin.binary ? modules_.of(process_, *origin.binary) : nullptr;
  if (original) modules_.make_ready(process_, *original, *origin.binary);
  if (!original || !original->unwind_table) return false;
  original->unwind_table->set_origin(origin.binary->path, process_.file_tree());
  region.module = std::move(original);
  region.load_bias = origin.load_bias;
  return true;
}

const CodeSite* CodeMap::site_at(CodeAddress address) {
  // User addresses leave the top bits free, so other values are garbage, or the kernel's.
  const std::uint64_t value = address.lookup_address().value;
  if (value >> 62U != 0) return nullptr;
  const std::uint64_t key = value << 1U | (address.is_caller() ? 1U : 0U);
  if (!address.is_caller()) jit_rules_.note_new_stack();
  if (const CodeSite* site = sites_.find(key)) return site;
  if (const CodeSite* site = jit_rules_.find(key, address)) return site;

  Region* region = ready_region_at(address.lookup_address());
  if (region == nullptr) return nullptr;
  const ModuleAddress in_module{value - *region->load_bias};
  LoadedModule& module = *region->module;
  CodeSite site{.location = modules_.location(process_, module, in_module)};
  if (module.unwind_table) {
    // Each new compiler of a build would otherwise read the same unwind data again.
    if (module.rules.size() >= kMaxCachedSites) module.rules = {};
    site.rule = module.rules.find_or_insert(in_module.value << 2U | (key & 1U), [&] {
      return module.unwind_table->rule_at(in_module, address.is_caller());
    });
  }
  if (region->module->kind == LoadedModule::Kind::Jit) {
    if (const CodeSite* inferred = jit_rules_.infer(key, address, region->mapping.range, site.location))
      return inferred;
  }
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

CodeLookup::ReturnAddress CodeMap::judge(Address word) {
  const Region* region = ready_region_at(word - 1);
  if (region == nullptr) return ReturnAddress::InNoCode;
  const auto& table = region->module->unwind_table;
  return !table || table->may_return_to({word.value - *region->load_bias}) ? ReturnAddress::Possible
                                                                           : ReturnAddress::AfterNoCall;
}

std::optional<Address> CodeMap::return_address_of_switch(CodeAddress in_switch, CodeAddress callee,
                                                         Address return_to_outer) {
  const Region* region = ready_region_at(in_switch.lookup_address());
  if (region == nullptr || !region->module->unwind_table) return std::nullopt;
  const std::uint64_t bias = *region->load_bias;
  const auto found = region->module->unwind_table->return_address_of_switch(
      {in_switch.lookup_address().value - bias}, {callee.lookup_address().value - bias},
      {return_to_outer.value - bias});
  return found ? std::optional(Address{found->value + bias}) : std::nullopt;
}

}  // namespace rsvp
