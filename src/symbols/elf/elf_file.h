#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/files/files.h"
#include "symbols/byte_reader.h"
#include "symbols/range_index.h"

namespace rsvp {

struct ElfSection {
  std::string_view name;
  Elf64_Shdr header{};
  std::span<std::byte> bytes;  // as stored, so perhaps compressed

  CodeRange range() const { return {{header.sh_addr}, {header.sh_addr + header.sh_size}}; }
};

// The headers of a 64-bit ELF file for this CPU, with every access checked against its size. Any other file
// has neither segments nor sections.
class ElfFile {
 public:
  explicit ElfFile(MappedFile file);

  Bytes bytes() const { return file_.bytes(); }
  ModuleAddress entry_point() const { return entry_point_; }

  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const Elf64_Phdr* segment(std::uint32_t type) const;
  Bytes bytes_of(const Elf64_Phdr& segment) const;

  // A binary rebuilt from a process's memory has none.
  const std::vector<ElfSection>& sections() const { return sections_; }
  // Null unless the section has contents in this file.
  const ElfSection* section(std::string_view name) const;
  const ElfSection* code_section_at(ModuleAddress address) const;

  // From the address to the end of its segment.
  Bytes bytes_at(ModuleAddress address) const;
  bool is_code(ModuleAddress address) const;
  const Elf64_Phdr* loaded_segment_at(ModuleAddress address) const;

  std::optional<ModuleAddress> address_of_mapping(std::uint64_t file_offset, std::uint64_t size) const;

  Bytes note(std::string_view owner, std::uint32_t type) const;
  // Hexadecimal; empty if there is none.
  std::string build_id() const;

 private:
  void read_sections(const Elf64_Ehdr& header);

  MappedFile file_;
  ModuleAddress entry_point_;
  std::vector<Elf64_Phdr> segments_;
  std::vector<ElfSection> sections_;
};

// Empty if there are too many bytes for a build id.
std::string build_id_text(Bytes id);

}  // namespace rsvp
