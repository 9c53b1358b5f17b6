#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/warning.h"
#include "symbols/elf/dwarf/debug_download.h"
#include "symbols/elf/dwarf/debug_files.h"
#include "symbols/elf/dwarf/dwarf_index.h"

namespace rsvp {

// Gathers one binary's debug data: from the binary, from files, or by download.
class DebugData {
 public:
  DebugData(const ElfFile& binary, const std::string& path, FileTree target_tree, bool reads_dwarf = true);

  // Goes as far as it can without waiting for a download. True, once, when it has gathered something.
  bool advance();
  bool is_downloading() const { return download_.has_value(); }

  // Both are null until advance() has finished, and if there is none.
  const ElfFile* separate_file() const {
    return separate_ && stage_ == Stage::Done ? &separate_->elf : nullptr;
  }
  DwarfIndex* dwarf() { return index_ ? &*index_ : nullptr; }

  std::vector<Warning> take_warnings() { return std::exchange(warnings_, {}); }

 private:
  enum class Stage : std::uint8_t { Start, SeparateFile, SharedFile, Done };

  const ElfFile& main_file() const { return separate_ ? separate_->elf : binary_; }
  void look_for_separate_file();
  void look_for_shared_file();
  void start_download(const std::string& build_id);
  void finish_download(std::optional<DebugFile>& file);
  void open_dwarf();

  const ElfFile& binary_;
  std::string path_;
  bool reads_dwarf_;
  std::vector<Warning> warnings_;
  DebugFiles files_;
  Stage stage_ = Stage::Start;
  std::optional<DebugDownload> download_;
  std::string downloading_id_;
  std::optional<DebugFile> separate_;
  std::optional<DebugFile> shared_;
  std::unique_ptr<DwarfFile> shared_dwarf_;
  std::unique_ptr<DwarfFile> dwarf_;
  std::optional<DwarfIndex> index_;
};

}  // namespace rsvp
