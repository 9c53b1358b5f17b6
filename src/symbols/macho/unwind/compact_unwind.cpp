#include "symbols/macho/unwind/compact_unwind.h"

#include <array>
#include <optional>

namespace rsvp {
namespace {

struct CompactHeader {
  std::uint32_t version;
  std::uint32_t frames_offset;
  std::uint32_t frame_count;
  std::array<std::uint32_t, 2> personalities;
  std::uint32_t index_offset;
  std::uint32_t index_count;
};

struct CompactIndexRow {
  std::uint32_t code_offset;
  std::uint32_t page_offset;  // zero in the last row, which only ends the one before
  std::uint32_t handlers_offset;
};

struct CompactPage {
  enum class Kind : std::uint32_t { Plain = 2, Compressed = 3 };
  Kind kind;
  std::uint16_t rows_offset;
  std::uint16_t row_count;
  std::uint16_t frames_offset;  // in a compressed page: frames that go on from the section's own
};

struct CompactPlainRow {
  std::uint32_t code_offset;
  std::uint32_t frame;
};

// The last row that starts at or before the code.
template <class Row, class Start>
std::optional<Row> last_row_by(Bytes rows, std::uint64_t count, std::uint64_t code_offset, Start start_of) {
  const auto row = [&](std::uint64_t index) { return value_at<Row>(rows, index * sizeof(Row)); };
  const std::uint64_t before =
      count_leading(std::min<std::uint64_t>(count, rows.size() / sizeof(Row)),
                    [&](std::uint64_t index) { return start_of(row(index)) <= code_offset; });
  return before > 0 ? std::optional(row(before - 1)) : std::nullopt;
}

}  // namespace

CompactFrame compact_frame_at(Bytes section, std::uint64_t code_offset) {
  const auto header = value_at<CompactHeader>(section, 0);
  if (header.version != 1) return {};
  const auto own_offset = [](const auto& row) { return row.code_offset; };
  const auto index = last_row_by<CompactIndexRow>(slice(section, header.index_offset), header.index_count,
                                                  code_offset, own_offset);
  if (!index || index->page_offset == 0) return {};

  const Bytes page_bytes = slice(section, index->page_offset);
  const auto page = value_at<CompactPage>(page_bytes, 0);
  const Bytes rows = slice(page_bytes, page.rows_offset);
  if (page.kind == CompactPage::Kind::Plain) {
    const auto row = last_row_by<CompactPlainRow>(rows, page.row_count, code_offset, own_offset);
    return {row ? row->frame : 0};
  }
  if (page.kind != CompactPage::Kind::Compressed) return {};

  // Each row is a frame's number, over 24 bits of distance from where the page's code begins.
  const auto row = last_row_by<std::uint32_t>(rows, page.row_count, code_offset - index->code_offset,
                                              [](std::uint32_t bits) { return bits & 0xffffffU; });
  if (!row) return {};
  const std::uint64_t number = *row >> 24U;
  if (number < header.frame_count)
    return {value_at<std::uint32_t>(section, header.frames_offset + (number * sizeof *row))};
  return {value_at<std::uint32_t>(page_bytes,
                                  page.frames_offset + ((number - header.frame_count) * sizeof *row))};
}

}  // namespace rsvp
