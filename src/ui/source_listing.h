#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/hot_lines.h"
#include "model/source_text.h"

namespace rsvp::ui {

// Never waits: null means that the file is still being read.
using SourceLookup = std::function<std::shared_ptr<const SourceText>(FileId, ModuleId)>;

struct SourceRow {
  enum class Kind : std::uint8_t { File, Line, Rest };

  Kind kind = Kind::Line;
  Tally tally;  // empty for a line that is only context
  std::uint32_t line = 0;
  std::string text;  // a file's printable path, a line's code, or what the rest is
  std::string note;  // why a file's lines have no text
};

struct SourceListing {
  Tally total;
  std::vector<SourceRow> rows;
  std::vector<std::string> warnings;
};

// The heaviest lines that fit, by file and line. Rows to spare go to the lines around them.
SourceListing make_source_listing(const Snapshot& snapshot, std::span<const HotLine> heaviest_first,
                                  const SourceLookup& find_source, std::size_t max_rows);

}  // namespace rsvp::ui
