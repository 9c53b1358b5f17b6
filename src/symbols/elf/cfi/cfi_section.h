#pragma once

#include <optional>

#include "symbols/byte_reader.h"
#include "symbols/range_index.h"

namespace rsvp {

// What several functions' unwind entries have in common (a CIE).
struct Cie {
  std::uint64_t code_alignment = 0;
  std::int64_t data_alignment = 0;
  std::uint64_t return_address_column = 0;
  std::uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  Bytes instructions;
};

// One function's unwind entry (an FDE).
struct Fde {
  CodeRange code;
  Cie common;
  Bytes instructions;
};

// Finds the entries of .eh_frame or .debug_frame. Both are a sequence of records, where each FDE refers to a
// CIE: by a distance backwards in .eh_frame, and by a section offset in .debug_frame.
//
//   CIE: length | id      | version | augmentation | alignments | return column | [data] | instructions
//   FDE: length | its CIE | code start | code size | [data] | instructions
//
// A lookup bisects .eh_frame_hdr's table, or else an index that the first lookup builds.
class CfiSection {
 public:
  enum class Format : std::uint8_t { EhFrame, DebugFrame };

  CfiSection(Format format, Bytes bytes, ModuleAddress address)
      : format_(format), bytes_(bytes), address_(address) {}

  void use_search_table(Bytes table, ModuleAddress base);

  // The last entry that starts at or before the address. It may end before it, too.
  std::optional<Fde> last_starting_by(ModuleAddress address);

 private:
  struct Record;
  Record record_at(std::uint64_t offset) const;
  std::optional<Cie> cie_at(std::uint64_t offset) const;
  std::optional<Fde> entry_at(std::uint64_t offset) const;
  std::optional<Fde> find_in_search_table(ModuleAddress address) const;
  void build_index();

  Format format_;
  Bytes bytes_;
  ModuleAddress address_;
  Bytes search_table_;
  ModuleAddress search_base_;
  std::optional<RangeIndex<std::size_t>> index_;
};

// Reads a pointer in one of the DW_EH_PE encodings. `start` is the address of the reader's first byte.
std::uint64_t read_encoded_pointer(ByteReader& reader, std::uint8_t encoding, ModuleAddress start);

}  // namespace rsvp
