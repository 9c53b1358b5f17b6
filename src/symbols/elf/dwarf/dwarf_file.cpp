#include "symbols/elf/dwarf/dwarf_file.h"

#include <fmt/core.h>

#include <array>

#include "symbols/elf/elf_cpu.h"

namespace rsvp {
namespace {

constexpr auto kNeededSections = std::to_array<std::string_view>(
    {".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets", ".debug_line", ".debug_line_str",
     ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_types"});

template <class Record>
void append_record(std::string& image, const Record& record) {
  image += as_text(std::as_bytes(std::span(&record, 1)));
}

// libdw reads a string up to its zero byte, wherever that is.
std::span<std::byte> whole_strings(std::span<std::byte> bytes) {
  return bytes.first(as_text(bytes).rfind('\0') + 1);
}

std::string_view section_suffix(DwarfFile::Kind kind) {
  return kind == DwarfFile::Kind::Split ? ".dwo" : "";
}

}  // namespace

DwarfFile::Sections DwarfFile::sections_of(const ElfFile& elf, Kind kind) {
  Sections sections;
  for (const std::string_view name : kNeededSections) {
    DebugSection section = read_debug_section(elf, fmt::format("{}{}", name, section_suffix(kind)));
    if (name.ends_with("_str")) section.bytes = whole_strings(section.bytes);
    if (!section.bytes.empty()) sections.emplace_back(name, std::move(section));
  }
  return sections;
}

std::unique_ptr<DwarfFile> DwarfFile::open(Sections sections, Kind kind) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  auto file = std::make_unique<DwarfFile>();
  file->sections_ = std::move(sections);
  // A dwz file may hold only strings, which libdw does not take for debug data.
  if (file->section(".debug_info").empty() && !file->section(".debug_str").empty()) {
    static std::array<std::byte, 1> no_frames{};
    file->sections_.emplace_back(".debug_frame", DebugSection{.bytes = no_frames});
  }

  file->make_up_elf(section_suffix(kind));
  file->elf_.reset(elf_memory(file->made_up_.data(), file->made_up_.size()));
  for (std::size_t index = 0; index < file->sections_.size(); ++index) {
    Elf_Scn* section = elf_getscn(file->elf_.get(), index + 1);
    // Which of the two libdw asks for depends on its version. elf_newdata cannot serve, since elf_rawdata
    // refuses what it makes, and a whole image for elf_memory would need a copy of each section.
    for (Elf_Data* data : {elf_getdata(section, nullptr), elf_rawdata(section, nullptr)}) {
      if (data == nullptr) return nullptr;
      data->d_buf = file->sections_[index].second.bytes.data();
      data->d_size = file->sections_[index].second.bytes.size();
    }
  }
  file->dwarf_.reset(dwarf_begin_elf(file->elf_.get(), DWARF_C_READ, nullptr));
  if (!file->dwarf_) return nullptr;
  return file;
}

// The file header, the section headers, and their names. Each section is one byte until it is redirected.
void DwarfFile::make_up_elf(std::string_view suffix) {
  const auto count = static_cast<std::uint16_t>(sections_.size() + 2);
  append_record(made_up_, Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                                                 EV_CURRENT},
                                     .e_type = ET_DYN,
                                     .e_machine = kElfCpu.machine,
                                     .e_version = EV_CURRENT,
                                     .e_shoff = sizeof(Elf64_Ehdr),
                                     .e_ehsize = sizeof(Elf64_Ehdr),
                                     .e_shentsize = sizeof(Elf64_Shdr),
                                     .e_shnum = count,
                                     .e_shstrndx = static_cast<std::uint16_t>(count - 1)});
  append_record(made_up_, Elf64_Shdr{});
  std::string names(1, '\0');
  for (const auto& [name, section] : sections_) {
    const auto name_offset = static_cast<std::uint32_t>(names.size());
    append_record(made_up_, Elf64_Shdr{.sh_name = name_offset, .sh_type = SHT_PROGBITS, .sh_size = 1});
    names += fmt::format("{}{}{}", name, suffix, '\0');
  }
  const std::uint64_t names_offset = made_up_.size() + sizeof(Elf64_Shdr);
  append_record(made_up_,
                Elf64_Shdr{.sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = names.size()});
  made_up_ += names;
}

std::span<std::byte> DwarfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, [](const auto& entry) { return entry.first; });
  return found == sections_.end() ? std::span<std::byte>{} : found->second.bytes;
}

}  // namespace rsvp
