// Recognises a binary's code in memory that is not mapped from that binary.

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <numeric>

#include "platform/linux/proc/maps.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"
#include "platform/process/namespaces.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxLoadedSegments = 64;
constexpr std::size_t kComparedCodeBytes = 256;

std::vector<Elf64_Phdr> loaded_segments_of(const RegularFile& file) {
  Elf64_Ehdr header{};
  const std::string start = file.read(0, sizeof header);
  if (start.size() < sizeof header || !start.starts_with(ELFMAG)) return {};
  std::memcpy(&header, start.data(), sizeof header);
  const std::string table = file.read(
      header.e_phoff, std::min<std::size_t>(header.e_phnum, kMaxLoadedSegments) * sizeof(Elf64_Phdr));
  std::vector<Elf64_Phdr> segments;
  for (std::size_t at = 0; at + sizeof(Elf64_Phdr) <= table.size(); at += sizeof(Elf64_Phdr)) {
    Elf64_Phdr segment{};
    std::memcpy(&segment, &table[at], sizeof segment);
    if (segment.p_type == PT_LOAD) segments.push_back(segment);
  }
  return segments;
}

// A few bytes may have been patched. Where memory may not be read, the place of the code has to do.
bool may_be_copy(const Process& process, Address address, const std::string& original) {
  std::array<char, kComparedCodeBytes> bytes{};
  const std::size_t count = process.read_memory(
      living_thread_of(process), address, std::as_writable_bytes(std::span(bytes).first(original.size())));
  const std::size_t equal = std::inner_product(bytes.begin(), bytes.begin() + count, original.begin(),
                                               std::size_t{0}, std::plus(), std::equal_to());
  return 4 * equal >= 3 * count;
}

// Where the binary of `part` is loaded, if its code would lie at the address. Segments may share a page of
// the file, so each that `part` can be a mapping of is tried.
CodeCopy origin_in(const Process& process, const CodeMapping& part, Address address, Range<Address> gap) {
  CodeCopy origin{.outside_binaries = gap};
  const auto file = process.open_mapped_file(part);
  const std::vector<Elf64_Phdr> segments = file ? loaded_segments_of(*file) : std::vector<Elf64_Phdr>{};
  for (const Elf64_Phdr& mapped : segments) {
    if (mapped.p_offset >= part.file_offset + part.range.size() ||
        part.file_offset >= mapped.p_offset + mapped.p_filesz)
      continue;
    const std::uint64_t bias = part.range.begin.value - (mapped.p_vaddr - mapped.p_offset + part.file_offset);
    for (const Elf64_Phdr& code : segments) {
      const Range<Address> range{{code.p_vaddr + bias}, {code.p_vaddr + bias + code.p_filesz}};
      if ((code.p_flags & PF_X) == 0 || !range.overlaps(gap)) continue;
      if (range.contains(address)) {
        const std::size_t size = std::min<std::uint64_t>(kComparedCodeBytes, range.end - address);
        if (may_be_copy(process, address, file->read(code.p_offset + (address - range.begin), size)))
          return {part, bias};
        origin.outside_binaries = {};
      } else if (range.end <= address) {
        origin.outside_binaries.begin = std::max(origin.outside_binaries.begin, range.end);
      } else {
        origin.outside_binaries.end = std::min(origin.outside_binaries.end, range.begin);
      }
    }
  }
  return origin;
}

}  // namespace

// A copy lies where the original did, so the next file that is mapped above or below it is its binary.
CodeCopy Process::origin_of_code(const CodeMapping& mapping, Address address) const {
  const std::string maps = procfs::read("maps", procfs::open_living_thread(handles_->directory).get());
  std::optional<CodeMapping> below;
  std::optional<CodeMapping> above;
  for (const procfs::MapsLine& line : procfs::parse_maps(maps)) {
    if (line.inode == 0 || line.inode == mapping.inode || above) continue;
    (line.range.begin <= address ? below : above) = procfs::to_code_mapping(line);
  }
  CodeCopy origin{.outside_binaries = {below ? below->range.end : Address{0},
                                       above ? above->range.begin : Address{UINT64_MAX}}};
  for (const auto& part : {below, above}) {
    if (part && !origin.binary) origin = origin_in(*this, *part, address, origin.outside_binaries);
  }
  return origin;
}

}  // namespace rsvp
