#include "ui/source_listing.h"

#include <algorithm>
#include <map>

#include "model/text.h"

namespace rsvp::ui {
namespace {

constexpr std::size_t kMostListedFiles = 12;
constexpr std::size_t kMostFileWarnings = 2;
constexpr std::uint32_t kMostContextLines = 4;

struct ListedFile {
  FileId id;
  std::shared_ptr<const SourceText> text;
  Tally tally;
  std::map<std::uint32_t, Tally> lines;

  bool has_text_for(std::uint32_t line) const { return text && line >= 1 && line <= text->lines.size(); }
};

// Heaviest first. They do not depend on the room, or their warnings, which take room, could flicker.
std::vector<ListedFile> files_of(const Snapshot& snapshot, std::span<const HotLine> lines,
                                 const SourceLookup& find_source) {
  std::vector<ListedFile> files;
  for (const HotLine& line : lines) {
    auto file = std::ranges::find(files, line.file, &ListedFile::id);
    if (file == files.end()) {
      if (!line.file || files.size() == kMostListedFiles) continue;
      file = files.insert(file, {line.file, find_source(line.file, snapshot[line.written_in].module)});
    }
    file->tally += line.tally;
  }
  std::ranges::stable_sort(files, std::greater{}, [](const ListedFile& file) { return file.tally.time; });
  return files;
}

std::size_t rows_taken(const std::vector<ListedFile>& files) {
  std::size_t rows = 0;
  for (const ListedFile& file : files) rows += file.lines.empty() ? 0 : file.lines.size() + 1;
  return rows;
}

void add_context(std::vector<ListedFile>& files, std::size_t max_rows) {
  for (std::uint32_t round = 0; round < kMostContextLines; ++round) {
    for (ListedFile& file : files) {
      std::map<std::uint32_t, Tally> wider = file.lines;
      for (const auto& [line, tally] : file.lines) {
        if (file.has_text_for(line - 1)) wider.try_emplace(line - 1);
        if (file.has_text_for(line + 1) && line > 0) wider.try_emplace(line + 1);
      }
      if (rows_taken(files) + wider.size() - file.lines.size() <= max_rows) file.lines = std::move(wider);
    }
  }
}

void append_file(const Snapshot& snapshot, const ListedFile& file, std::vector<SourceRow>& rows) {
  SourceRow heading{.kind = SourceRow::Kind::File, .tally = file.tally, .text = printable(snapshot[file.id])};
  if (!file.text || file.text->lines.empty()) heading.note = file.text ? "no text" : "reading…";
  rows.push_back(std::move(heading));

  std::size_t indent = std::string::npos;
  for (const auto& [line, tally] : file.lines) {
    if (file.has_text_for(line)) indent = std::min(indent, file.text->lines[line - 1].find_first_not_of(' '));
  }
  for (const auto& [line, tally] : file.lines) {
    SourceRow& row = rows.emplace_back(SourceRow{.tally = tally, .line = line});
    if (!file.has_text_for(line)) continue;
    const std::string& code = file.text->lines[line - 1];
    row.text = code.substr(std::min(indent, code.size()));
  }
}

}  // namespace

SourceListing make_source_listing(const Snapshot& snapshot, std::span<const HotLine> heaviest_first,
                                  const SourceLookup& find_source, std::size_t max_rows) {
  SourceListing listing;
  std::vector<ListedFile> files = files_of(snapshot, heaviest_first, find_source);
  SourceRow unplaced{.kind = SourceRow::Kind::Rest, .text = "without line information"};
  SourceRow lighter{.kind = SourceRow::Kind::Rest};
  std::size_t lighter_lines = 0;
  const bool any_unplaced = std::ranges::count(heaviest_first, FileId{}, &HotLine::file) > 0;
  const std::size_t summary_rows = any_unplaced ? 2 : 1;

  for (const HotLine& line : heaviest_first) {
    listing.total += line.tally;
    const auto file = std::ranges::find(files, line.file, &ListedFile::id);
    if (!line.file) {
      unplaced.tally += line.tally;
    } else if (file != files.end() &&
               rows_taken(files) + (file->lines.empty() ? 2 : 1) + summary_rows <= max_rows) {
      file->lines[line.line] = line.tally;
    } else {
      lighter.tally += line.tally;
      ++lighter_lines;
    }
  }
  if (lighter_lines == 0) add_context(files, max_rows - std::min(max_rows, summary_rows - 1));

  for (const ListedFile& file : files) {
    if (!file.lines.empty()) append_file(snapshot, file, listing.rows);
    if (file.text && !file.text->warning.empty() && listing.warnings.size() < kMostFileWarnings) {
      listing.warnings.push_back(file.text->warning);
    }
  }
  lighter.text = std::to_string(lighter_lines) + (lighter_lines == 1 ? " more line" : " more lines");
  if (lighter_lines > 0) listing.rows.push_back(std::move(lighter));
  if (any_unplaced) listing.rows.push_back(std::move(unplaced));
  return listing;
}

}  // namespace rsvp::ui
