#include "capture/python/line_table.h"

#include <algorithm>
#include <limits>

namespace rsvp {
namespace {

// Six bits in each byte, the lowest first, and the sign in the very lowest.
std::int64_t signed_varint(std::span<const std::byte> bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < std::min<std::size_t>(bytes.size(), 6); ++i) {
    const auto byte = std::to_integer<std::uint64_t>(bytes[i]);
    value |= (byte & 63U) << (6 * i);
    if ((byte & 64U) == 0) break;
  }
  const auto size = static_cast<std::int64_t>(value >> 1U);
  return (value & 1U) != 0 ? -size : size;
}

// The kind is in an entry's first byte. The others say nothing of the line, or that there is none.
std::int64_t line_change_of(unsigned kind, std::span<const std::byte> rest) {
  if (kind == 13 || kind == 14) return signed_varint(rest);
  return kind >= 10 && kind <= 12 ? kind - 10 : 0;
}

}  // namespace

// CPython describes the formats in Objects/lnotab_notes.txt and in InternalDocs/code_objects.md.
PythonLineTable::PythonLineTable(PythonLineFormat format, std::span<const std::byte> table,
                                 std::int32_t first_line)
    : rows_{{std::numeric_limits<std::int64_t>::min(), first_line}} {
  std::int64_t offset = 0;
  if (format == PythonLineFormat::Locations) {
    for (std::size_t at = 0; at < table.size(); ++at) {
      const auto byte = std::to_integer<unsigned>(table[at]);
      const bool begins_entry = (byte & 128U) != 0;
      if (!begins_entry) continue;
      add(offset, line_change_of(byte >> 3U & 15U, table.subspan(at + 1)));
      offset += 2 * (std::int64_t{byte & 7U} + 1);
    }
    return;
  }
  // Pairs of a length and a change, which comes after that length in the older format and before it in the
  // newer.
  for (std::size_t at = 0; at + 1 < table.size(); at += 2) {
    const auto length = std::to_integer<std::int64_t>(table[at]);
    const auto change = std::to_integer<std::int8_t>(table[at + 1]);
    if (format == PythonLineFormat::Increments) {
      add(offset + length, change);
    } else if (change != std::numeric_limits<std::int8_t>::min()) {
      add(offset, change);
    }
    offset += length;
  }
}

void PythonLineTable::add(std::int64_t begin, std::int64_t change) {
  if (change != 0) rows_.push_back({begin, rows_.back().line + change});
}

std::uint32_t PythonLineTable::line_at(std::int64_t offset) const {
  const std::int64_t line = std::prev(std::ranges::upper_bound(rows_, offset, {}, &Row::begin))->line;
  // A module begins with an instruction at line 0.
  return static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(line, 1, std::numeric_limits<std::int32_t>::max()));
}

}  // namespace rsvp
