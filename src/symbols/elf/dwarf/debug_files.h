#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/warning.h"
#include "platform/files/files.h"
#include "symbols/elf/dwarf/dwarf_package.h"
#include "symbols/elf/dwarf/split_unit.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {

struct DebugFile {
  ElfFile elf;
  std::string path;
};

// Where dwz has moved the debug data that several binaries share.
struct SharedDebugLink {
  std::string path;
  std::string build_id;  // or the checksum that DWARF 5 has in its place
};

std::optional<SharedDebugLink> shared_debug_link_of(const ElfFile& elf);

// Finds the files that hold one binary's debug data, in the target's file tree and then in rsvp's own. It
// refuses those from another build.
class DebugFiles {
 public:
  DebugFiles(FileTree target_tree, std::string binary_path, std::vector<Warning>& warnings);

  // By build id and by debug link.
  std::optional<DebugFile> find_separate(const ElfFile& binary);
  std::optional<DebugFile> find_shared(const SharedDebugLink& link, const std::string& linked_from);
  std::optional<DebugFile> open_downloaded(const std::string& path, const std::string& build_id);
  std::unique_ptr<SplitUnit> find_split_unit(Dwarf_Die skeleton, const DwarfFile& dwarf);

 private:
  // Offers each file that exists to `accept`, until that takes one.
  template <class Accept>
  void search(const std::vector<std::string>& paths, Accept accept) const;
  std::unique_ptr<SplitUnit> find_in_package(Dwarf_Die skeleton, const DwarfFile& dwarf);
  void warn_of_mismatch(const std::string& path);

  std::vector<FileTree> trees_;
  std::string binary_path_;
  std::vector<Warning>& warnings_;
  std::optional<std::vector<DwarfPackage>> packages_;
  bool warned_of_split_unit_ = false;
};

}  // namespace rsvp
