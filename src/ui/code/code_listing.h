#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/profile/code_costs.h"
#include "model/source_text.h"
#include "ui/code/code_state.h"
#include "ui/code/jump_lanes.h"
#include "ui/code/source_blocks.h"

namespace rsvp::ui {

// These two are expensive to build, so the reading thread builds them.
struct SourceFile {
  std::shared_ptr<const SourceText> text;
  Syntax syntax;
  SourceBlocks blocks;

  SourceFile(std::shared_ptr<const SourceText> read, std::string_view path)
      : text(std::move(read)), syntax(text->lines, language_of(path)), blocks(text->lines, syntax) {}

  bool has(std::uint32_t line) const { return line >= 1 && line <= text->lines.size(); }
};

struct DecodedCode {
  std::shared_ptr<const Disassembly> code;
  std::vector<JumpLanes> lanes;
  int lane_count = 0;
};

struct ListedFile {
  std::string path;
  std::shared_ptr<const SourceFile> source;  // null while it is being read
};

struct CodeRow {
  enum class Kind : std::uint8_t {
    Heading,
    Line,
    InlinedLine,  // of another function; its time is also on the line that calls it
    Origin,       // the line of the instructions below
    Instruction,
    Address,  // whose instruction is unknown
    Rest,
  };

  Kind kind = Kind::Line;
  bool is_foreign = false;   // code of the function that this one is inlined into
  bool follows_gap = false;  // lines are left out above it
  std::uint16_t indent = 0;  // the spaces to leave out
  Id<ListedFile> file;
  std::uint32_t line = 0;
  ModuleAddress address;
  Id<Instruction> instruction;  // for a heading or an origin, the next one
  CodeCost cost;
  std::string text;  // a heading's or the rest's words, or the function that inlined code was written in
};

// Identifies a row, and stays the same from one listing to the next.
using RowKey = std::int64_t;

// A function's source or instructions. Ids belong to the profile's snapshot.
struct CodeListing {
  Tally total;  // the function's
  std::vector<CodeRow> rows;
  std::vector<ListedFile> files;
  std::shared_ptr<const DecodedCode> decoded;
  FunctionId host;  // whose instructions these are
  std::vector<std::string> warnings;
  bool is_reading = false;
  std::uint32_t last_line = 0;
  ModuleAddress last_address;

  RowKey key_of(const CodeRow& row) const {
    // An address row and the instruction that later replaces it have the same key.
    const auto kind = row.kind == CodeRow::Kind::Address ? CodeRow::Kind::Instruction : row.kind;
    const std::uint64_t file = std::hash<std::string>{}(row.file ? files[row.file.value].path : row.text);
    const std::uint64_t place = row.address.value != 0 ? row.address.value : file + row.line;
    return static_cast<RowKey>((place << 3U) | static_cast<unsigned>(kind));
  }

  // Null unless the row's line has text.
  const SourceFile* source_of(const CodeRow& row) const {
    const SourceFile* source = row.file ? files[row.file.value].source.get() : nullptr;
    return source != nullptr && source->has(row.line) ? source : nullptr;
  }
};

class CodeStore;

// The function's lines, whose costs sum to its total, and then the hot lines of the code inlined into it.
CodeListing make_source_listing(const Snapshot& snapshot, const Profile& profile, FunctionId function,
                                SourceLayout layout, CodeStore& store);
// The instructions of the function, or of the one that holds most of its inlined time, with the function's
// samples. Without the binary it lists the sampled addresses. The costs sum to the function's total.
CodeListing make_instruction_listing(const Snapshot& snapshot, const Profile& profile, FunctionId function,
                                     CodeStore& store);

}  // namespace rsvp::ui
