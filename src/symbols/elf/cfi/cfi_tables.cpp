#include "symbols/elf/cfi/cfi_tables.h"

#include <dwarf.h>

namespace rsvp {
namespace {

CfiSection locate_eh_frame(const ElfFile& elf) {
  const ElfSection* section = elf.section(".eh_frame");
  const Elf64_Phdr* segment = elf.segment(PT_GNU_EH_FRAME);
  const ModuleAddress header_address{segment != nullptr ? segment->p_vaddr : 0};

  ByteReader header(segment != nullptr ? elf.bytes_of(*segment) : Bytes{});
  const auto version = header.read<std::uint8_t>();
  const auto start_encoding = header.read<std::uint8_t>();
  const auto count_encoding = header.read<std::uint8_t>();
  const auto table_encoding = header.read<std::uint8_t>();
  const ModuleAddress start{read_encoded_pointer(header, start_encoding, header_address)};
  if (version != 1) header.fail();

  constexpr auto kFormat = CfiSection::Format::EhFrame;
  CfiSection frames = section != nullptr
                          ? CfiSection(kFormat, section->bytes, section->range().begin)
                          : CfiSection(kFormat, header.failed() ? Bytes{} : elf.bytes_at(start), start);
  const std::uint64_t count = read_encoded_pointer(header, count_encoding, header_address);
  if (table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    frames.use_search_table(header.take(count * 2 * sizeof(std::int32_t)), header_address);
  }
  return frames;
}

std::optional<Fde> entry_covering(CfiSection& frames, ModuleAddress first, ModuleAddress last) {
  auto entry = frames.last_starting_by(last);
  return entry && entry->code.begin <= last && first < entry->code.end ? entry : std::nullopt;
}

}  // namespace

CfiTables::CfiTables(const ElfFile& elf) : elf_(elf), eh_frame_(locate_eh_frame(elf)) {}

CfiSection& CfiTables::debug_frame() {
  if (!debug_frame_) {
    if (find_debug_file_ && !has_debug_section(elf_, ".debug_frame")) debug_file_ = find_debug_file_();
    debug_frame_bytes_ = read_debug_section(debug_file_ ? *debug_file_ : elf_, ".debug_frame");
    debug_frame_.emplace(CfiSection::Format::DebugFrame, debug_frame_bytes_.bytes, ModuleAddress{});
  }
  return *debug_frame_;
}

std::optional<Fde> CfiTables::eh_frame_entry_at(ModuleAddress address) {
  return entry_covering(eh_frame_, address, address);
}

std::optional<Fde> CfiTables::entry_at(ModuleAddress address) {
  auto entry = eh_frame_entry_at(address);
  return entry ? entry : entry_covering(debug_frame(), address, address);
}

bool CfiTables::covers_any(ModuleAddress first, ModuleAddress last) {
  return entry_covering(eh_frame_, first, last) || entry_covering(debug_frame(), first, last);
}

}  // namespace rsvp
