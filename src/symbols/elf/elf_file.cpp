#include "symbols/elf/elf_file.h"

#include <fmt/core.h>

#include <utility>

#include "symbols/elf/elf_cpu.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxSegments = 1024;
constexpr std::size_t kMaxSections = std::size_t{1} << 18U;
constexpr std::size_t kMaxBuildIdBytes = 64;

bool is_supported(const Elf64_Ehdr& header) {
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
         header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_machine == kElfCpu.machine;
}

Bytes find_note(Bytes notes, std::uint64_t stated_alignment, std::string_view owner, std::uint32_t type) {
  const std::size_t alignment = stated_alignment == 8 ? 8 : 4;
  ByteReader reader(notes);
  const auto take_aligned = [&](std::size_t size) {
    reader.take(-reader.offset() % alignment);
    return reader.take(size);
  };
  while (!reader.at_end()) {
    const auto header = value_at<Elf64_Nhdr>(take_aligned(sizeof(Elf64_Nhdr)), 0);
    const Bytes name = reader.take(header.n_namesz);
    const Bytes contents = take_aligned(header.n_descsz);
    if (header.n_type == type && string_at(name, 0) == owner) return contents;
  }
  return {};
}

}  // namespace

ElfFile::ElfFile(MappedFile file) : file_(std::move(file)) {
  const auto header = value_at<Elf64_Ehdr>(bytes(), 0);
  if (!is_supported(header)) return;
  entry_point_ = {header.e_entry};
  const std::size_t count = std::min<std::size_t>(header.e_phnum, kMaxSegments);
  for_each_record<Elf64_Phdr>(slice(bytes(), header.e_phoff, count * sizeof(Elf64_Phdr)),
                              [&](const Elf64_Phdr& found) { segments_.push_back(found); });
  if (header.e_shoff != 0) read_sections(header);
}

void ElfFile::read_sections(const Elf64_Ehdr& header) {
  // Numbers too large for the file header are kept in the first section's.
  const auto first = value_at<Elf64_Shdr>(bytes(), header.e_shoff);
  const std::size_t count = std::min(header.e_shnum != 0 ? header.e_shnum : first.sh_size, kMaxSections);
  const std::size_t names = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;

  const Bytes table = slice(bytes(), header.e_shoff, count * sizeof(Elf64_Shdr));
  for_each_record<Elf64_Shdr>(table, [&](const Elf64_Shdr& found) {
    const std::uint64_t size = found.sh_type == SHT_NOBITS ? 0 : found.sh_size;
    sections_.push_back({.header = found, .bytes = slice(file_.bytes(), found.sh_offset, size)});
  });
  if (names >= sections_.size()) return;
  for (ElfSection& each : sections_) each.name = string_at(sections_[names].bytes, each.header.sh_name);
}

const Elf64_Phdr* ElfFile::segment(std::uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
  return found == segments_.end() ? nullptr : &*found;
}

Bytes ElfFile::bytes_of(const Elf64_Phdr& segment) const {
  return slice(bytes(), segment.p_offset, segment.p_filesz);
}

const ElfSection* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &ElfSection::name);
  return found == sections_.end() || found->bytes.empty() ? nullptr : &*found;
}

const ElfSection* ElfFile::code_section_at(ModuleAddress address) const {
  const auto found = std::ranges::find_if(sections_, [&](const ElfSection& each) {
    return (each.header.sh_flags & SHF_EXECINSTR) != 0 && each.range().contains(address);
  });
  return found == sections_.end() ? nullptr : &*found;
}

const Elf64_Phdr* ElfFile::loaded_segment_at(ModuleAddress address) const {
  const auto found = std::ranges::find_if(segments_, [&](const Elf64_Phdr& each) {
    return each.p_type == PT_LOAD && address.value - each.p_vaddr < each.p_filesz;
  });
  return found == segments_.end() ? nullptr : &*found;
}

Bytes ElfFile::bytes_at(ModuleAddress address) const {
  const Elf64_Phdr* found = loaded_segment_at(address);
  return found == nullptr ? Bytes{} : slice(bytes_of(*found), address.value - found->p_vaddr);
}

bool ElfFile::is_code(ModuleAddress address) const {
  const Elf64_Phdr* found = loaded_segment_at(address);
  return found != nullptr && (found->p_flags & PF_X) != 0;
}

// Segments may share a page of the file, so the offset alone does not determine which one was mapped.
std::optional<ModuleAddress> ElfFile::address_of_mapping(std::uint64_t file_offset,
                                                         std::uint64_t size) const {
  file_offset -= file_.offset_in_file();
  std::optional<ModuleAddress> address;
  std::pair<bool, std::uint64_t> best_fit{false, 0};
  for (const Elf64_Phdr& each : segments_) {
    const std::uint64_t begin = std::max(file_offset, each.p_offset);
    const std::uint64_t end = std::min(file_offset + size, each.p_offset + each.p_filesz);
    if (each.p_type != PT_LOAD || begin >= end) continue;
    const std::pair fit{(each.p_flags & PF_X) != 0, end - begin};
    if (fit <= best_fit) continue;
    best_fit = fit;
    address = ModuleAddress{each.p_vaddr - each.p_offset + file_offset};
  }
  return address;
}

Bytes ElfFile::note(std::string_view owner, std::uint32_t type) const {
  for (const ElfSection& each : sections_) {
    if (each.header.sh_type != SHT_NOTE) continue;
    const Bytes found = find_note(each.bytes, each.header.sh_addralign, owner, type);
    if (!found.empty()) return found;
  }
  for (const Elf64_Phdr& each : segments_) {
    if (each.p_type != PT_NOTE) continue;
    // Some linkers put notes of both alignments in one segment.
    for (const std::uint64_t alignment : {each.p_align, std::uint64_t{4}}) {
      const Bytes found = find_note(bytes_of(each), alignment, owner, type);
      if (!found.empty()) return found;
    }
  }
  return {};
}

std::string ElfFile::build_id() const {
  return build_id_text(note("GNU", NT_GNU_BUILD_ID));
}

std::string build_id_text(Bytes id) {
  std::string text;
  if (id.size() > kMaxBuildIdBytes) return text;
  for (const std::byte byte : id) text += fmt::format("{:02x}", std::to_integer<unsigned>(byte));
  return text;
}

}  // namespace rsvp
