#include "symbols/macho/macho_file.h"

#include <fmt/core.h>

#include "symbols/macho/universal.h"

namespace rsvp {
namespace {

// A symbol has one byte for the number of its section.
constexpr std::size_t kMaxMachOSections = 255;
constexpr std::size_t kMaxMachOSymbols = std::size_t{1} << 24U;
constexpr std::size_t kUuidBytes = 16;

std::string text_of(const macho::FixedName& name) {
  return {name.begin(), std::ranges::find(name, '\0')};
}

// Empty if it would wrap around.
CodeRange range_from(std::uint64_t address, std::uint64_t size) {
  return {{address}, {size <= UINT64_MAX - address ? address + size : address}};
}

}  // namespace

MachOFile::MachOFile(Bytes file)
    : bytes_(slices_of(file).front()), header_(value_at<macho::Header>(bytes_, 0)) {
  if (architecture().empty()) return;
  ByteReader commands(slice(bytes_, sizeof header_, header_.command_bytes));
  for (std::uint32_t count = 0; count < header_.command_count; ++count) {
    const auto command = commands.read<macho::CommandHeader>();
    const Bytes body = commands.take(std::uint64_t{command.size} - sizeof command);
    if (commands.failed()) break;
    read_command(command.kind, body);
  }
}

void MachOFile::read_command(macho::Command kind, Bytes body) {
  switch (kind) {
    case macho::Command::Segment:
      return read_segment(body);
    case macho::Command::Uuid:
      uuid_.clear();
      for (const std::byte byte : slice(body, 0, kUuidBytes))
        uuid_ += fmt::format("{:02x}", std::to_integer<unsigned>(byte));
      return;
    case macho::Command::LibraryId:
      install_name_ = string_at(body, value_at<std::uint32_t>(body, 0) - sizeof(macho::CommandHeader));
      return;
    case macho::Command::FunctionStarts: {
      const auto data = value_at<macho::DataCommand>(body, 0);
      function_starts_ = slice(bytes_, data.offset, data.size);
      return;
    }
    case macho::Command::Symbols: {
      const auto table = value_at<macho::SymbolsCommand>(body, 0);
      const std::size_t count = std::min<std::size_t>(table.symbol_count, kMaxMachOSymbols);
      symbols_ = slice(bytes_, table.symbols_offset, count * sizeof(macho::Symbol));
      strings_ = slice(bytes_, table.strings_offset, table.strings_size);
      return;
    }
    case macho::Command::DynamicSymbols: {
      const auto tables = value_at<macho::DynamicSymbolsCommand>(body, 0);
      indirect_symbols_ =
          slice(bytes_, tables.indirect_offset, tables.indirect_count * sizeof(std::uint32_t));
      return;
    }
  }
}

void MachOFile::read_segment(Bytes body) {
  const auto segment = value_at<macho::SegmentCommand>(body, 0);
  if (text_of(segment.name) == "__TEXT") text_ = range_from(segment.address, segment.size);
  const Bytes contents = slice(bytes_, segment.file_offset, segment.file_size);
  const Bytes headers = slice(body, sizeof segment, segment.section_count * sizeof(macho::SectionHeader));
  for_each_record<macho::SectionHeader>(headers, [&](const macho::SectionHeader& header) {
    if (sections_.size() == kMaxMachOSections) return;
    // By address, as it is loaded. In dyld's shared cache, a section's own offset counts from elsewhere.
    sections_.push_back({.name = text_of(header.name),
                         .range = range_from(header.address, header.size),
                         .bytes = slice(contents, header.address - segment.address, header.size),
                         .flags = header.flags,
                         .first_indirect_symbol = header.first_indirect_symbol,
                         .stub_size = header.stub_size});
  });
}

std::string_view MachOFile::architecture() const {
  if (header_.magic != macho::kMagic) return {};
  const std::uint32_t variant = header_.cpu_subtype & 0xffffffU;
  if (header_.cpu_type == 0x0100000c) return variant == 2 ? "arm64e" : "arm64";
  if (header_.cpu_type == 0x01000007) return variant == 8 ? "x86_64h" : "x86_64";
  return {};
}

const MachOSection* MachOFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &MachOSection::name);
  return found == sections_.end() ? nullptr : &*found;
}

const MachOSection* MachOFile::section_at(ModuleAddress address) const {
  const auto found =
      std::ranges::find_if(sections_, [&](const auto& section) { return section.range.contains(address); });
  return found == sections_.end() ? nullptr : &*found;
}

const MachOSection* MachOFile::code_section_at(ModuleAddress address) const {
  const MachOSection* section = section_at(address);
  return section != nullptr && section->is_code() ? section : nullptr;
}

Bytes MachOFile::bytes_at(ModuleAddress address) const {
  const MachOSection* section = section_at(address);
  return section != nullptr ? slice(section->bytes, address - section->range.begin) : Bytes{};
}

std::string_view MachOFile::name_of(const macho::Symbol& symbol) const {
  const std::string_view name = symbol.name_offset == 0 ? "" : string_at(strings_, symbol.name_offset);
  const bool is_cut_short = symbol.name_offset + name.size() >= strings_.size();
  // The shared cache names the symbols that it omits <redacted>. ltmp labels are the assembler's own.
  if (is_cut_short || name == "<redacted>" || name.starts_with("ltmp")) return {};
  return name.starts_with('_') ? name.substr(1) : name;
}

std::string_view MachOFile::indirect_symbol_at(ModuleAddress address) const {
  const MachOSection* section = section_at(address);
  if (section == nullptr || !(section->holds_stubs() || section->holds_symbol_pointers())) return {};
  const std::uint64_t entry_size = section->holds_stubs() ? section->stub_size : sizeof(std::uint64_t);
  const std::uint64_t row = section->first_indirect_symbol + ((address - section->range.begin) / entry_size);
  if (row >= indirect_symbols_.size() / sizeof(std::uint32_t)) return {};
  // An entry without a symbol has one of its top bits set, which leads out of the table.
  const auto index = value_at<std::uint32_t>(indirect_symbols_, row * sizeof(std::uint32_t));
  return name_of(value_at<macho::Symbol>(symbols_, index * sizeof(macho::Symbol)));
}

}  // namespace rsvp
