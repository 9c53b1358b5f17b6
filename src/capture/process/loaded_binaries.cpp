#include "capture/process/loaded_binaries.h"

#include <algorithm>

namespace rsvp {
namespace {

bool is_part_of(const CodeMapping& mapping, const LoadedBinary& binary) {
  return mapping.inode == binary.mapping.inode && mapping.agrees_with(binary.mapping);
}

}  // namespace

LoadedBinaries::Changes LoadedBinaries::update(const std::vector<CodeMapping>& mappings) {
  Changes changes;
  std::erase_if(all_, [&](const auto& binary) {
    if (std::ranges::any_of(mappings, [&](const CodeMapping& m) { return is_part_of(m, *binary); }))
      return false;
    changes.unloaded.push_back(binary);
    return true;
  });
  for (const CodeMapping& mapping : mappings) {
    const auto holds_it = [&](const auto& binary) { return is_part_of(mapping, *binary); };
    if (mapping.kind != CodeMapping::Kind::File || std::ranges::any_of(all_, holds_it)) continue;
    if (auto binary = open(mapping)) changes.loaded.push_back(all_.emplace_back(std::move(binary)));
  }
  return changes;
}

std::shared_ptr<const LoadedBinary> LoadedBinaries::open(const CodeMapping& mapping) const {
  const SharedModule module = modules_.of(process_, mapping);
  std::shared_ptr<SearchedBinary> searched = module->searched ? module->searched : read(mapping);
  if (!searched) return nullptr;
  // Without a build id, a module does not notice each time that its file is overwritten.
  if (module->build && !module->description.build_id.empty()) module->searched = searched;
  const auto begin = searched->file->address_of_mapping(mapping.file_offset, mapping.range.size());
  if (!begin) return nullptr;
  return std::make_shared<const LoadedBinary>(
      LoadedBinary{mapping, std::move(searched), mapping.range.begin.value - begin->value});
}

std::shared_ptr<SearchedBinary> LoadedBinaries::read(const CodeMapping& mapping) const {
  const auto file = process_.open_mapped_file(mapping);
  // A JIT may map a large memfd in many pieces, and that is no archive to search.
  const std::uint64_t offset = mapping.path.starts_with("/memfd:") ? 0 : mapping.file_offset;
  auto bytes = file ? map_build_at(*file, offset) : MappedFile::copy_of(process_.binary_from_memory(mapping));
  return bytes ? std::make_shared<SearchedBinary>(
                     SearchedBinary{.file = open_binary(*bytes), .unreleased = bytes})
               : nullptr;
}

}  // namespace rsvp
