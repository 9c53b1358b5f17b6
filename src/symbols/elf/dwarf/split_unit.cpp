#include "symbols/elf/dwarf/split_unit.h"

namespace rsvp {
namespace {

// The number in an attribute whose form is an index, which libdw would try to resolve.
std::optional<std::uint64_t> index_in(const Dwarf_Attribute& attribute, Bytes section) {
  ByteReader reader(section, static_cast<std::uint64_t>(reinterpret_cast<const std::byte*>(attribute.valp) -
                                                        section.data()));
  switch (attribute.form) {
    case DW_FORM_addrx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_rnglistx:
      return reader.uleb128();
    case DW_FORM_addrx1:
      return reader.read<std::uint8_t>();
    case DW_FORM_addrx2:
      return reader.read<std::uint16_t>();
    case DW_FORM_addrx3: {
      const std::uint64_t low = reader.read<std::uint16_t>();
      return low | (std::uint64_t{reader.read<std::uint8_t>()} << 16U);
    }
    case DW_FORM_addrx4:
    case DW_FORM_sec_offset:
      return reader.read<std::uint32_t>();
    default:
      return std::nullopt;
  }
}

}  // namespace

std::uint64_t unit_id_of(Dwarf_CU* unit) {
  std::uint64_t id = 0;
  dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  return id;
}

std::unique_ptr<SplitUnit> SplitUnit::open(ElfFile file, std::unique_ptr<DwarfFile> dwarf, Dwarf_Die skeleton,
                                           const DwarfFile& binary) {
  auto split = std::make_unique<SplitUnit>(std::move(file));
  split->dwarf_ = std::move(dwarf);
  if (!split->dwarf_) return nullptr;

  Dwarf_CU* unit = nullptr;
  std::uint8_t type = 0;
  while (dwarf_get_units(split->dwarf_->handle(), unit, &unit, &split->version_, &type, &split->root_,
                         nullptr) == 0) {
    if (type != DW_UT_split_compile || unit_id_of(unit) != unit_id_of(skeleton.cu)) continue;
    dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &split->offset_size_);
    dwarf_lowpc(&skeleton, &split->base_.value);
    const unsigned address_base = split->version_ >= 5 ? DW_AT_addr_base : DW_AT_GNU_addr_base;
    split->addresses_ =
        slice(binary.section(".debug_addr"), number_attribute(skeleton, address_base).value_or(0));
    split->old_ranges_ =
        slice(binary.section(".debug_ranges"), number_attribute(skeleton, DW_AT_GNU_ranges_base).value_or(0));
    return split;
  }
  return nullptr;
}

ModuleAddress SplitUnit::address_number(std::uint64_t index) const {
  return {value_at<std::uint64_t>(addresses_, index * sizeof(std::uint64_t))};
}

std::vector<CodeRange> SplitUnit::code_ranges_of(Dwarf_Die entry) const {
  Dwarf_Attribute attribute{};
  const auto index_of = [&](unsigned name) {
    const bool found = dwarf_attr(&entry, name, &attribute) != nullptr;
    return found ? index_in(attribute, dwarf_->section(".debug_info")) : std::nullopt;
  };
  std::vector<CodeRange> ranges;
  if (const auto list = index_of(DW_AT_ranges)) {
    if (version_ < 5) {
      ranges = read_old_range_list(*list);
    } else if (attribute.form == DW_FORM_rnglistx) {
      const std::uint64_t header_size = offset_size_ == 8 ? 20 : 12;
      const Bytes lists = dwarf_->section(".debug_rnglists");
      ranges =
          read_range_list(header_size + value_at<std::uint32_t>(lists, header_size + (*list * offset_size_)));
    } else {
      ranges = read_range_list(*list);
    }
  } else if (const auto low = index_of(DW_AT_low_pc)) {
    const ModuleAddress begin = address_number(*low);
    Dwarf_Word size = 0;
    if (dwarf_formudata(dwarf_attr(&entry, DW_AT_high_pc, &attribute), &size) == 0)
      ranges = {{begin, begin + size}};
  }
  std::erase_if(ranges, [](CodeRange range) { return !is_kept_code(range); });
  return ranges;
}

std::vector<CodeRange> SplitUnit::read_range_list(std::uint64_t offset) const {
  std::vector<CodeRange> ranges;
  ByteReader reader(dwarf_->section(".debug_rnglists"), offset);
  ModuleAddress base = base_;
  while (true) {
    const auto kind = reader.read<std::uint8_t>();
    const std::uint64_t first = reader.uleb128();
    switch (kind) {
      case DW_RLE_base_addressx:
        base = address_number(first);
        break;
      case DW_RLE_startx_endx:
        ranges.push_back({address_number(first), address_number(reader.uleb128())});
        break;
      case DW_RLE_startx_length:
        ranges.push_back({address_number(first), address_number(first) + reader.uleb128()});
        break;
      case DW_RLE_offset_pair:
        ranges.push_back({base + first, base + reader.uleb128()});
        break;
      default:  // the end; the other kinds need relocations, which a .dwo file cannot have
        return ranges;
    }
  }
}

std::vector<CodeRange> SplitUnit::read_old_range_list(std::uint64_t offset) const {
  std::vector<CodeRange> ranges;
  ByteReader reader(old_ranges_, offset);
  ModuleAddress base = base_;
  while (true) {
    const auto begin = reader.read<std::uint64_t>();
    const auto end = reader.read<std::uint64_t>();
    if (begin == 0 && end == 0) return ranges;
    if (begin == UINT64_MAX) {
      base = {end};
    } else {
      ranges.push_back({base + begin, base + end});
    }
  }
}

}  // namespace rsvp
