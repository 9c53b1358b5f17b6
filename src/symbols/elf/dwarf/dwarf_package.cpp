#include "symbols/elf/dwarf/dwarf_package.h"

namespace rsvp {
namespace {

// DWARF 5, section 7.3.5. Version 2 is the GNU extension for DWARF 4.
struct UnitIndexHeader {
  std::uint32_t version;
  std::uint32_t columns;
  std::uint32_t units;
  std::uint32_t slots;
};

std::string_view section_of_column(std::uint32_t id, std::uint32_t version) {
  switch (id) {
    case 1:
      return ".debug_info";
    case 3:
      return ".debug_abbrev";
    case 4:
      return ".debug_line";
    case 6:
      return ".debug_str_offsets";
    case 8:
      return version >= 5 ? ".debug_rnglists" : "";
    default:
      return {};
  }
}

// Rows count from 1, and 0 is none. The ids are an open hash table, whose size is a power of two.
std::uint64_t row_of_unit(std::uint64_t id, Bytes ids, Bytes rows) {
  const std::uint64_t slots = ids.size() / sizeof id;
  const std::uint64_t step = (id >> 32U) | 1U;
  for (std::uint64_t tries = 0; tries < slots; ++tries) {
    const std::uint64_t slot = (id + (tries * step)) & (slots - 1);
    const auto row = value_at<std::uint32_t>(rows, slot * sizeof(std::uint32_t));
    if (row == 0 || value_at<std::uint64_t>(ids, slot * sizeof id) == id) return row;
  }
  return 0;
}

}  // namespace

DwarfPackage::DwarfPackage(ElfFile file)
    : file_(std::move(file)),
      index_(read_debug_section(file_, ".debug_cu_index")),
      sections_(DwarfFile::sections_of(file_, DwarfFile::Kind::Split)) {}

std::unique_ptr<DwarfFile> DwarfPackage::open_unit(std::uint64_t id) const {
  ByteReader index(index_.bytes);
  const auto header = index.read<UnitIndexHeader>();
  const Bytes ids = index.take(header.slots * sizeof(std::uint64_t));
  const Bytes rows = index.take(header.slots * sizeof(std::uint32_t));
  const std::uint64_t row_bytes = header.columns * sizeof(std::uint32_t);
  const Bytes columns = index.take(row_bytes);
  const Bytes offsets = index.take(header.units * row_bytes);
  const Bytes sizes = index.take(header.units * row_bytes);
  const std::uint64_t row = row_of_unit(id, ids, rows);
  if (index.failed() || row == 0 || row > header.units) return nullptr;

  DwarfFile::Sections parts;
  for (const auto& [name, section] : sections_) {
    // All units share the strings.
    std::span<std::byte> part = name == ".debug_str" ? section.bytes : std::span<std::byte>{};
    for (std::uint64_t column = 0; column < row_bytes; column += sizeof(std::uint32_t)) {
      if (section_of_column(value_at<std::uint32_t>(columns, column), header.version) != name) continue;
      const std::uint64_t cell = ((row - 1) * row_bytes) + column;
      part =
          slice(section.bytes, value_at<std::uint32_t>(offsets, cell), value_at<std::uint32_t>(sizes, cell));
    }
    if (!part.empty()) parts.emplace_back(name, DebugSection{.bytes = part});
  }
  return DwarfFile::open(std::move(parts), DwarfFile::Kind::Split);
}

}  // namespace rsvp
