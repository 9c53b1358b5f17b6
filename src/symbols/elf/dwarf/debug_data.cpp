#include "symbols/elf/dwarf/debug_data.h"

#include "base/text.h"
#include "model/warn.h"

namespace rsvp {

DebugData::DebugData(const ElfFile& binary, const std::string& path, FileTree target_tree, bool reads_dwarf)
    : binary_(binary),
      path_(path),
      reads_dwarf_(reads_dwarf),
      files_(std::move(target_tree), path, warnings_) {}

bool DebugData::advance() {
  while (stage_ != Stage::Done && (!download_ || download_->is_finished())) {
    if (stage_ == Stage::Start) {
      stage_ = Stage::SeparateFile;
      look_for_separate_file();
    } else if (stage_ == Stage::SeparateFile) {
      finish_download(separate_);
      stage_ = Stage::SharedFile;
      if (reads_dwarf_) look_for_shared_file();
    } else {
      finish_download(shared_);
      stage_ = Stage::Done;
      if (reads_dwarf_) open_dwarf();
      return separate_ || index_;
    }
  }
  return false;
}

void DebugData::look_for_separate_file() {
  if (has_debug_section(binary_, ".debug_info")) return;
  separate_ = files_.find_separate(binary_);
  if (!has_debug_section(main_file(), ".debug_info")) start_download(binary_.build_id());
}

void DebugData::look_for_shared_file() {
  const auto link = shared_debug_link_of(main_file());
  if (!link) return;
  shared_ = files_.find_shared(*link, separate_ ? separate_->path : path_);
  if (!shared_) start_download(link->build_id);
}

void DebugData::start_download(const std::string& build_id) {
  if (build_id.empty() || !DebugDownload::is_set_up()) return;
  downloading_id_ = build_id;
  download_.emplace(build_id);
}

void DebugData::finish_download(std::optional<DebugFile>& file) {
  if (!download_) return;
  const DebugDownload::Result result = download_->take_result();
  download_.reset();
  if (!result.problem.empty()) {
    warnings_.push_back(warning("debug_download_failed", file_name_of(path_), result.problem));
  }
  if (result.path.empty()) return;
  if (auto downloaded = files_.open_downloaded(result.path, downloading_id_)) file = std::move(downloaded);
}

void DebugData::open_dwarf() {
  if (!has_debug_section(main_file(), ".debug_info")) return;
  dwarf_ = DwarfFile::open(main_file(), DwarfFile::Kind::Whole);
  if (shared_) shared_dwarf_ = DwarfFile::open(shared_->elf, DwarfFile::Kind::Whole);
  if (dwarf_) {
    if (shared_dwarf_) dwarf_setalt(dwarf_->handle(), shared_dwarf_->handle());
    index_.emplace(*dwarf_, [this](Dwarf_Die skeleton) { return files_.find_split_unit(skeleton, *dwarf_); });
  }

  if (!index_ || index_->is_empty()) {
    index_.reset();
    warnings_.push_back(warning("debug_data_corrupt", separate_ ? separate_->path : path_));
  } else if (const auto link = shared_debug_link_of(main_file()); link && !shared_dwarf_) {
    warnings_.push_back(warning("shared_debug_data_missing", link->path, file_name_of(path_)));
  }
}

}  // namespace rsvp
