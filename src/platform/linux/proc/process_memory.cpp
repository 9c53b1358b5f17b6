#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "platform/linux/proc/maps.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"
#include "platform/linux/proc/refusal.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kMaxBinaryFromMemory = 256U << 20U;

// Every 64-bit process has the same vdso, and rsvp may read its own even where it may not read the target's.
std::vector<std::byte> own_vdso() {
  const std::string maps = procfs::read("/proc/self/maps");
  for (const procfs::MapsLine& line : procfs::parse_maps(maps)) {
    if (line.range.begin.value != getauxval(AT_SYSINFO_EHDR)) continue;
    const auto* start = reinterpret_cast<const std::byte*>(line.range.begin.value);
    return {start, start + line.range.size()};
  }
  return {};
}

}  // namespace

MemoryLayout Process::memory_layout() const {
  std::string maps = procfs::read("maps", handles_->directory.get());
  if (maps.empty()) maps = procfs::read("maps", procfs::open_living_thread(handles_->directory).get());
  MemoryLayout layout;
  for (const procfs::MapsLine& line : procfs::parse_maps(maps)) {
    if (line.executable) layout.code.push_back(procfs::to_code_mapping(line));
    // A stack in static storage can extend from a binary's data into the mapping that follows it.
    if (!line.writable || line.inode != 0) continue;
    layout.writable_ends.push_back(line.range.end);
    layout.private_memory.push_back(line.range);
  }
  return layout;
}

std::size_t Process::read_memory(Tid thread, Address address, std::span<std::byte> into) const {
  if (!handles_->directory || is_shielded_by_yama(*this)) return 0;
  const iovec local{into.data(), into.size()};
  const iovec remote{reinterpret_cast<void*>(address.value), into.size()};
  return static_cast<std::size_t>(
      std::max<ssize_t>(0, process_vm_readv(thread.value, &local, 1, &remote, 1, 0)));
}

std::optional<RegularFile> Process::open_mapped_file(const CodeMapping& mapping) const {
  const Descriptor thread = procfs::open_living_thread(handles_->directory);
  const std::string link =
      fmt::format("map_files/{:x}-{:x}", mapping.range.begin.value, mapping.range.end.value);
  const auto in_proc = [&](std::string_view name) {
    return fmt::format("/proc/self/fd/{}/{}", thread.get(), name);
  };

  // The first two reach deleted files too; map_files needs root. A path under chroot is rsvp's own.
  const FileTree own_tree;
  const FileTree its_tree = file_tree();
  for (const auto& [tree, path] : {std::pair(&own_tree, in_proc(link)), std::pair(&own_tree, in_proc("exe")),
                                   std::pair(&its_tree, mapping.path), std::pair(&own_tree, mapping.path)}) {
    if (auto file = tree->open(path); file && file->inode == mapping.inode) return file;
  }
  // Some stacked file systems show other inode numbers. The link proves that the path has not been reused.
  if (procfs::read_link(link, thread.get()) == mapping.path) return its_tree.open(mapping.path);
  return std::nullopt;
}

std::vector<std::byte> Process::binary_from_memory(const CodeMapping& mapping) const {
  if (mapping.path == "[vdso]") return own_vdso();
  std::vector<std::byte> image;
  if (mapping.kind != CodeMapping::Kind::File || is_shielded_by_yama(*this)) return image;

  const Descriptor thread = procfs::open_living_thread(handles_->directory);
  const Descriptor memory = procfs::open_file("mem", thread.get());
  const std::string maps = procfs::read("maps", thread.get());
  for (const procfs::MapsLine& line : procfs::parse_maps(maps)) {
    const bool is_same_file =
        line.inode == mapping.inode && procfs::without_deleted_mark(line.path) == mapping.path;
    if (!memory || !is_same_file || !line.readable || line.file_offset > kMaxBinaryFromMemory) continue;
    const std::uint64_t end = line.file_offset + line.range.size();
    if (end > kMaxBinaryFromMemory) continue;
    image.resize(std::max(image.size(), end));
    if (pread(memory.get(), &image[line.file_offset], line.range.size(),
              static_cast<off_t>(line.range.begin.value)) < 0)
      return {};
  }

  // Section headers are not loaded, so whatever lies at their offset is something else.
  if (image.size() >= sizeof(Elf64_Ehdr)) {
    auto* header = reinterpret_cast<Elf64_Ehdr*>(image.data());
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
  }
  return image;
}

}  // namespace rsvp
