#include "symbols/macho/macho_lines.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/text.h"
#include "model/warn.h"
#include "symbols/binary_file.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxFilesInDsym = 64;

// The file need not have the binary's name: cargo's has a hash added.
std::vector<std::string> debug_files_beside(const std::filesystem::path& path) {
  std::vector<std::string> files;
  std::error_code error;
  std::filesystem::directory_iterator entry(path.string() + ".dSYM/Contents/Resources/DWARF", error);
  for (; !error && entry != end(entry) && files.size() < kMaxFilesInDsym; entry.increment(error))
    files.push_back(entry->path());
  return files;
}

struct DsymSearch {
  std::optional<MappedFile> bytes;  // of the file that has the binary's UUID
  std::string path;                 // of that file, or else of one from another build, or empty
};

// Looks beside the binary, and beside each bundle that it is in.
DsymSearch find_dsym(const FileTree& tree, const std::string& binary_path, const std::string& uuid) {
  const std::filesystem::path binary(binary_path);
  DsymSearch search;
  for (std::filesystem::path path = binary; path.has_relative_path(); path = path.parent_path()) {
    if (path != binary && !path.has_extension()) continue;
    for (const std::string& candidate : debug_files_beside(path)) {
      const auto file = tree.open(candidate);
      if (!file) continue;
      if (auto bytes = map_build_with_id(*file, uuid)) return {std::move(bytes), candidate};
      // A bundle's dSYM is for its main binary, and not for the libraries in it.
      if (path == binary || std::filesystem::path(candidate).filename() == binary.filename())
        search.path = candidate;
    }
  }
  return search;
}

// The linker leaves debug data in the object files, and lists those in the symbol table.
bool lists_object_files(const MachOFile& binary) {
  bool lists = false;
  binary.for_each_symbol([&](const macho::Symbol& symbol) { lists |= symbol.names_object_file(); });
  return lists;
}

}  // namespace

const MachOFile* MachOLines::find_debug_data() {
  // Without a UUID, nothing shows that debug data is about this build.
  DsymSearch dsym = binary_.uuid().empty() ? DsymSearch{} : find_dsym(tree_, path_, binary_.uuid());
  if (dsym.bytes) {
    source_ = dsym.path;
    dsym_bytes_ = std::move(dsym.bytes);
    return &dsym_.emplace(dsym_bytes_->bytes());
  }
  if (!binary_.uuid().empty() && lists_object_files(binary_)) {
    source_ = path_;
  } else if (dsym.path.empty()) {
    give_up({});
  } else {
    give_up(fmt::format("{} is from another build than {}, so it is not used. Make it anew with dsymutil.",
                        dsym.path, file_name_of(path_)));
  }
  return nullptr;
}

const AtosChain* MachOLines::chain_at(ModuleAddress address) {
  if (const auto known = chains_.find(address); known != chains_.end()) return &known->second;
  if (!has_nothing_to_ask_) wanted_.insert(address);
  return nullptr;
}

std::vector<ModuleAddress> MachOLines::fetch() {
  if (source_.empty()) return {};
  std::vector<ModuleAddress> addresses(wanted_.begin(), wanted_.end());
  wanted_.clear();
  for (std::size_t done = 0; done < addresses.size() && !has_nothing_to_ask_; done += kMaxAtosAddresses)
    fetch_batch(slice(std::span(addresses), done, kMaxAtosAddresses));
  std::erase_if(addresses, [&](ModuleAddress address) {
    const auto known = chains_.find(address);
    return known == chains_.end() || known->second.empty();
  });
  return addresses;
}

void MachOLines::fetch_batch(std::span<const ModuleAddress> addresses) {
  // atos opens the file by its path, and a build may replace it at any time.
  auto chains = source_is_same_build() ? ask_atos(atos_, source_, binary_, addresses) : std::nullopt;
  const std::string_view name = file_name_of(path_);
  if (!source_is_same_build()) {
    give_up(
        fmt::format("{} is gone or now from another build, so there are no more lines for {}. Restart the "
                    "program to profile the new build.",
                    source_, name));
  } else if (!chains) {
    give_up(
        fmt::format("{} {}, so {} has no lines or inlined functions. Install or repair Apple's command line "
                    "tools: xcode-select --install.",
                    atos_, FileTree().open(atos_) ? "failed" : "is missing", name));
  } else {
    for (std::size_t index = 0; index < addresses.size(); ++index)
      chains_[addresses[index]] = std::move((*chains)[index]);
  }
}

bool MachOLines::source_is_same_build() const {
  const auto file = tree_.open(source_);
  return file && map_build_with_id(*file, binary_.uuid());
}

void MachOLines::give_up(const std::string& why) {
  has_nothing_to_ask_ = true;
  wanted_.clear();
  if (!why.empty()) warnings_.push_back(warning("lines_unavailable", why));
}

}  // namespace rsvp
