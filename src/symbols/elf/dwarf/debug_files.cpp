#include "symbols/elf/dwarf/debug_files.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include <filesystem>

#include "base/text.h"
#include "model/warn.h"
#include "symbols/elf/compressed_sections.h"

namespace rsvp {
namespace {

constexpr std::string_view kDebugDirectory = "/usr/lib/debug";

std::optional<DebugFile> open_debug_file(const FileTree& tree, const std::string& path) {
  const auto file = tree.open(path);
  auto bytes = file ? MappedFile::map(*file) : std::nullopt;
  if (!bytes) return std::nullopt;
  return DebugFile{ElfFile(std::move(*bytes)), path};
}

std::string path_beside(const std::string& file, std::string_view name) {
  return (std::filesystem::path(file).parent_path() / name).string();
}

std::vector<std::string> paths_for_build_id(const std::string& id) {
  if (id.size() <= 2) return {};
  return {fmt::format("{}/.build-id/{}/{}.debug", kDebugDirectory, id.substr(0, 2), id.substr(2))};
}

std::uint32_t checksum_of(Bytes bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

// Both ends of a DWARF 5 link have a .debug_sup section, with the same checksum.
std::optional<SharedDebugLink> supplement_of(const ElfFile& elf, bool at_shared_end) {
  const DebugSection section = read_debug_section(elf, ".debug_sup");
  ByteReader reader(section.bytes, sizeof(std::uint16_t));
  const bool is_shared = reader.read<std::uint8_t>() != 0;
  const std::string path(reader.string());
  const Bytes checksum = reader.take(reader.uleb128());
  if (reader.failed() || is_shared != at_shared_end) return std::nullopt;
  return SharedDebugLink{path, build_id_text(checksum)};
}

std::string id_of_debug_file(const ElfFile& elf) {
  const auto supplement = supplement_of(elf, true);
  return supplement ? supplement->build_id : elf.build_id();
}

}  // namespace

std::optional<SharedDebugLink> shared_debug_link_of(const ElfFile& elf) {
  const ElfSection* section = elf.section(".gnu_debugaltlink");
  if (section == nullptr) return supplement_of(elf, false);
  ByteReader reader(section->bytes);
  const std::string path(reader.string());
  return SharedDebugLink{path, build_id_text(reader.rest())};
}

DebugFiles::DebugFiles(FileTree target_tree, std::string binary_path, std::vector<Warning>& warnings)
    : trees_{std::move(target_tree)}, binary_path_(std::move(binary_path)), warnings_(warnings) {
  if (!trees_.front().is_own()) trees_.emplace_back();
}

template <class Accept>
void DebugFiles::search(const std::vector<std::string>& paths, Accept accept) const {
  for (const FileTree& tree : trees_) {
    for (const std::string& path : paths) {
      auto file = open_debug_file(tree, path);
      if (file && accept(*file)) return;
    }
  }
}

void DebugFiles::warn_of_mismatch(const std::string& path) {
  warnings_.push_back(warning("debug_data_mismatch", path, file_name_of(binary_path_)));
}

std::optional<DebugFile> DebugFiles::find_separate(const ElfFile& binary) {
  const std::string id = binary.build_id();
  std::vector<std::string> paths = paths_for_build_id(id);
  std::optional<std::uint32_t> checksum;
  if (const ElfSection* link = binary.section(".gnu_debuglink")) {
    const std::string_view name = string_at(link->bytes, 0);
    checksum = value_at<std::uint32_t>(link->bytes, (name.size() + 4) / 4 * 4);
    paths.push_back(path_beside(binary_path_, name));
    paths.push_back(path_beside(binary_path_, fmt::format(".debug/{}", name)));
    paths.push_back(
        fmt::format("{}/{}", kDebugDirectory,
                    path_beside(binary_path_, name).substr(binary_path_.starts_with('/') ? 1 : 0)));
  }

  std::optional<DebugFile> found;
  std::string refused;
  search(paths, [&](DebugFile& file) {
    const bool has_dwarf = has_debug_section(file.elf, ".debug_info");
    // A debug link may have the binary's own name, and so lead to the binary first.
    if (!has_dwarf && file.elf.section(".symtab") == nullptr) return false;
    const std::string other_id = file.elf.build_id();
    if (id.empty() || other_id.empty() ? checksum != checksum_of(file.elf.bytes()) : id != other_id) {
      refused = file.path;
      return false;
    }
    found = std::move(file);
    return has_dwarf;
  });
  if (!found && !refused.empty()) warn_of_mismatch(refused);
  return found;
}

std::optional<DebugFile> DebugFiles::find_shared(const SharedDebugLink& link,
                                                 const std::string& linked_from) {
  std::vector<std::string> paths = paths_for_build_id(link.build_id);
  paths.push_back(path_beside(linked_from, link.path));
  std::optional<DebugFile> found;
  search(paths, [&](DebugFile& file) {
    if (id_of_debug_file(file.elf) == link.build_id) found = std::move(file);
    return found.has_value();
  });
  return found;
}

std::optional<DebugFile> DebugFiles::open_downloaded(const std::string& path, const std::string& build_id) {
  auto file = open_debug_file(FileTree(), path);
  if (!file || id_of_debug_file(file->elf) == build_id) return file;
  warn_of_mismatch(path);
  return std::nullopt;
}

std::unique_ptr<SplitUnit> DebugFiles::find_in_package(Dwarf_Die skeleton, const DwarfFile& dwarf) {
  if (!packages_) {
    packages_.emplace();
    search({binary_path_ + ".dwp", fmt::format("{}{}.dwp", kDebugDirectory, binary_path_)},
           [&](DebugFile& file) {
             packages_->emplace_back(std::move(file.elf));
             return false;
           });
  }
  for (const DwarfPackage& package : *packages_) {
    if (auto unit =
            SplitUnit::open(package.file(), package.open_unit(unit_id_of(skeleton.cu)), skeleton, dwarf))
      return unit;
  }
  return nullptr;
}

std::unique_ptr<SplitUnit> DebugFiles::find_split_unit(Dwarf_Die skeleton, const DwarfFile& dwarf) {
  if (auto unit = find_in_package(skeleton, dwarf)) return unit;
  std::string_view name = text_attribute(skeleton, DW_AT_dwo_name);
  if (name.empty()) name = text_attribute(skeleton, DW_AT_GNU_dwo_name);
  const std::string as_built =
      (std::filesystem::path(text_attribute(skeleton, DW_AT_comp_dir)) / name).string();

  std::unique_ptr<SplitUnit> unit;
  search({as_built, path_beside(binary_path_, name), path_beside(binary_path_, file_name_of(name))},
         [&](DebugFile& file) {
           unit =
               SplitUnit::open(file.elf, DwarfFile::open(file.elf, DwarfFile::Kind::Split), skeleton, dwarf);
           return unit != nullptr;
         });
  if (!unit && !std::exchange(warned_of_split_unit_, true)) {
    warnings_.push_back(warning("split_debug_data_missing", as_built, file_name_of(binary_path_)));
  }
  return unit;
}

}  // namespace rsvp
