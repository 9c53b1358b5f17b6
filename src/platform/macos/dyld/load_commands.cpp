#include "platform/macos/dyld/load_commands.h"

#include <mach-o/fat.h>

#include <bit>

namespace rsvp::macos {
namespace {

constexpr std::uint32_t kMostLoadCommandBytes = 256U << 10U;
// Java's class files have the same magic, followed by a version above this.
constexpr std::uint64_t kMostSlices = 32;

std::uint64_t big_endian_in(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<std::uint8_t>(byte);
  return number;
}

}  // namespace

std::optional<LoadCommands> LoadCommands::in(const TaskMemory& memory, Address header) {
  return read_with([&](std::size_t count) { return memory.bytes_at(header, count); });
}

std::optional<LoadCommands> LoadCommands::in(const RegularFile& file, std::uint64_t slice) {
  return read_with([&](std::size_t count) { return file.read(slice, count); });
}

std::optional<LoadCommands> LoadCommands::read_with(
    const std::function<std::string(std::size_t)>& first_bytes) {
  LoadCommands image;
  image.bytes_ = first_bytes(sizeof(mach_header_64));
  if (image.bytes_.size() < sizeof(mach_header_64)) return std::nullopt;
  const auto header = image.read_at<mach_header_64>(0);
  if (header.magic != MH_MAGIC_64 || header.sizeofcmds > kMostLoadCommandBytes) return std::nullopt;
  const std::size_t end = sizeof header + header.sizeofcmds;
  image.bytes_ = first_bytes(end);
  if (image.bytes_.size() < end) return std::nullopt;

  for (std::size_t offset = sizeof header; image.commands_.size() < header.ncmds;) {
    if (end - offset < sizeof(load_command)) return std::nullopt;
    const auto command = image.read_at<load_command>(offset);
    if (command.cmdsize < sizeof command || command.cmdsize > end - offset) return std::nullopt;
    image.commands_.push_back({command, offset});
    offset += command.cmdsize;
  }
  return image;
}

std::optional<Uuid> LoadCommands::uuid() const {
  const auto found = all_of<uuid_command>(LC_UUID);
  return found.empty() ? std::nullopt : std::optional(std::bit_cast<Uuid>(found[0].command.uuid));
}

std::optional<segment_command_64> LoadCommands::segment(std::string_view name) const {
  for (const auto& [segment, offset] : all_of<segment_command_64>(LC_SEGMENT_64)) {
    if (name_of_segment(segment) == name) return segment;
  }
  return std::nullopt;
}

std::string_view name_of_segment(const segment_command_64& segment) {
  return {segment.segname, strnlen(segment.segname, sizeof segment.segname)};
}

std::vector<Slice> slices_of(const RegularFile& file) {
  const std::string start = file.read(0, sizeof(fat_header) + (kMostSlices * sizeof(fat_arch_64)));
  if (start.size() < sizeof(mach_header_64)) return {};
  mach_header_64 thin{};
  std::memcpy(&thin, start.data(), sizeof thin);
  if (thin.magic == MH_MAGIC_64 || thin.magic == MH_MAGIC) return {{0, thin.cputype}};

  const std::string_view fat = start;
  const std::uint64_t magic = big_endian_in(fat.substr(0, 4));
  const std::uint64_t count = big_endian_in(fat.substr(4, 4));
  const bool is_wide = magic == FAT_MAGIC_64;
  const std::size_t entry_size = is_wide ? sizeof(fat_arch_64) : sizeof(fat_arch);
  if ((magic != FAT_MAGIC && !is_wide) || count > kMostSlices ||
      sizeof(fat_header) + (count * entry_size) > fat.size())
    return {};
  std::vector<Slice> slices;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view entry = fat.substr(sizeof(fat_header) + (i * entry_size));
    slices.push_back({big_endian_in(entry.substr(offsetof(fat_arch, offset), is_wide ? 8 : 4)),
                      static_cast<cpu_type_t>(big_endian_in(entry.substr(0, 4)))});
  }
  return slices;
}

}  // namespace rsvp::macos
