#include "symbols/elf/cfi/cfi_section.h"

#include <dwarf.h>

namespace rsvp {
namespace {

constexpr std::uint8_t kPointerFormatBits = 0x0f;
constexpr std::uint8_t kPointerBaseBits = 0x70;

struct SearchTableRow {
  std::int32_t code;
  std::int32_t entry;
};

std::uint64_t read_pointer_bits(ByteReader& reader, std::uint8_t format) {
  switch (format) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return reader.read<std::uint64_t>();
    case DW_EH_PE_udata4:
      return reader.read<std::uint32_t>();
    case DW_EH_PE_sdata4:
      return static_cast<std::uint64_t>(reader.read<std::int32_t>());
    case DW_EH_PE_udata2:
      return reader.read<std::uint16_t>();
    case DW_EH_PE_sdata2:
      return static_cast<std::uint64_t>(reader.read<std::int16_t>());
    case DW_EH_PE_uleb128:
      return reader.uleb128();
    case DW_EH_PE_sleb128:
      return static_cast<std::uint64_t>(reader.sleb128());
    default:
      reader.fail();
      return 0;
  }
}

void read_augmentation(std::string_view letters, ByteReader data, Cie& common) {
  for (const char letter : letters) {
    if (letter == 'R') common.pointer_encoding = data.read<std::uint8_t>();
    if (letter == 'L') data.read<std::uint8_t>();
    if (letter == 'P') read_pointer_bits(data, data.read<std::uint8_t>() & kPointerFormatBits);
    if (letter == 'S') common.is_signal_frame = true;
  }
}

}  // namespace

std::uint64_t read_encoded_pointer(ByteReader& reader, std::uint8_t encoding, ModuleAddress start) {
  const std::uint64_t here = start.value + reader.offset();
  const std::uint64_t bits = read_pointer_bits(reader, encoding & kPointerFormatBits);
  const unsigned base = encoding & kPointerBaseBits;
  if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) reader.fail();
  return base == DW_EH_PE_pcrel ? here + bits : bits;
}

struct CfiSection::Record {
  ByteReader body;                          // counts from the section's start, and ends with the record
  std::optional<std::uint64_t> cie_offset;  // empty if this is itself a CIE
  std::size_t end = 0;
};

CfiSection::Record CfiSection::record_at(std::uint64_t offset) const {
  ByteReader reader(bytes_, offset);
  std::uint64_t length = reader.read<std::uint32_t>();
  const bool is_wide = length == UINT32_MAX;
  if (is_wide) length = reader.read<std::uint64_t>();
  const std::size_t start = reader.offset();
  reader.take(length);

  Record record{.body = ByteReader(bytes_.first(reader.offset()), start), .end = reader.offset()};
  if (reader.failed()) record.body.fail();
  if (format_ == Format::EhFrame) {
    const auto distance = record.body.read<std::uint32_t>();
    if (distance != 0) record.cie_offset = start - distance;
  } else {
    const std::uint64_t id = is_wide ? record.body.read<std::uint64_t>() : record.body.read<std::uint32_t>();
    if (id != (is_wide ? UINT64_MAX : UINT32_MAX)) record.cie_offset = id;
  }
  return record;
}

std::optional<Cie> CfiSection::cie_at(std::uint64_t offset) const {
  Record record = record_at(offset);
  if (record.cie_offset) return std::nullopt;
  ByteReader& body = record.body;
  const auto version = body.read<std::uint8_t>();
  const std::string_view augmentation = body.string();
  if (version >= 4) body.take(2);  // the sizes of addresses and segment selectors

  Cie common;
  common.code_alignment = body.uleb128();
  common.data_alignment = body.sleb128();
  common.return_address_column = version == 1 ? body.read<std::uint8_t>() : body.uleb128();
  common.has_augmentation_data = augmentation.starts_with('z');
  if (!common.has_augmentation_data && !augmentation.empty() && augmentation != "S") return std::nullopt;
  const Bytes data = common.has_augmentation_data ? body.take(body.uleb128()) : Bytes{};
  read_augmentation(augmentation, ByteReader(data), common);
  common.instructions = body.rest();
  if (body.failed()) return std::nullopt;
  return common;
}

std::optional<Fde> CfiSection::entry_at(std::uint64_t offset) const {
  Record record = record_at(offset);
  const auto common = record.cie_offset ? cie_at(*record.cie_offset) : std::nullopt;
  if (!common) return std::nullopt;
  ByteReader& body = record.body;
  const ModuleAddress begin{read_encoded_pointer(body, common->pointer_encoding, address_)};
  const std::uint64_t size = read_pointer_bits(body, common->pointer_encoding & kPointerFormatBits);
  if (common->has_augmentation_data) body.take(body.uleb128());
  // The linker leaves the entries of functions that it discarded at address zero.
  if (body.failed() || begin.value == 0) return std::nullopt;
  return Fde{.code = {begin, begin + size}, .common = *common, .instructions = body.rest()};
}

void CfiSection::use_search_table(Bytes table, ModuleAddress base) {
  search_table_ = table;
  search_base_ = base;
}

std::optional<Fde> CfiSection::find_in_search_table(ModuleAddress address) const {
  const auto row = [&](std::size_t index) {
    return value_at<SearchTableRow>(search_table_, index * sizeof(SearchTableRow));
  };
  const auto resolve = [&](std::int64_t distance) {
    return search_base_ + static_cast<std::uint64_t>(distance);
  };
  const std::size_t after = count_leading(search_table_.size() / sizeof(SearchTableRow),
                                          [&](auto index) { return resolve(row(index).code) <= address; });
  if (after == 0) return std::nullopt;
  auto entry = entry_at(resolve(row(after - 1).entry) - address_);
  // An empty function shares its address with the next one, and either may come first in the table.
  if (entry && entry->code.size() == 0 && after > 1)
    return entry_at(resolve(row(after - 2).entry) - address_);
  return entry;
}

void CfiSection::build_index() {
  index_.emplace();
  for (std::size_t offset = 0; offset < bytes_.size(); offset = record_at(offset).end) {
    if (const auto entry = entry_at(offset)) index_->add(entry->code, offset);
  }
  index_->sort();
}

std::optional<Fde> CfiSection::last_starting_by(ModuleAddress address) {
  if (!search_table_.empty()) return find_in_search_table(address);
  if (!index_) build_index();
  const auto* found = index_->last_starting_by(address);
  return found == nullptr ? std::nullopt : entry_at(found->value);
}

}  // namespace rsvp
