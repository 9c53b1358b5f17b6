#include <algorithm>

#include "platform/macos/dyld/rebuilt_image.h"
#include "platform/macos/process/process_handles.h"

namespace rsvp {
namespace {

bool overlaps_an_image(const macos::ImageList::Images& images, const Range<Address>& range) {
  const auto after = images.lower_bound(range.end);
  return after != images.begin() && std::prev(after)->second.mapping.range.overlaps(range);
}

}  // namespace

MemoryLayout Process::memory_layout() const {
  const auto task = handles_->task.living_port();
  if (!*task) return {};
  const std::scoped_lock lock(handles_->layout_mutex);
  Handles::Layout& known = handles_->layout;
  if (known.task.lock() != task) known = {.task = task};
  known.images.update(pid(), *task);
  // Until dyld has made its list, binaries would pass for a JIT's code.
  if (known.images.images().empty()) return {};
  known.regions.update(*task);

  MemoryLayout layout{.writable_ends = known.regions.writable_ends()};
  for (const auto& [begin, image] : known.images.images()) layout.code.push_back(image.mapping);
  for (const Range<Address>& range : known.regions.executable()) {
    if (!overlaps_an_image(known.images.images(), range)) layout.code.push_back({.range = range});
  }
  std::ranges::sort(layout.code, {}, [](const CodeMapping& mapping) { return mapping.range.begin; });
  return layout;
}

std::size_t Process::read_memory(Tid /*thread*/, Address address, std::span<std::byte> into) const {
  return macos::TaskMemory(handles_->task.last_port()->get()).read(address, into);
}

// The mapping has an inode only if that file had the loaded image's UUID.
std::optional<RegularFile> Process::open_mapped_file(const CodeMapping& mapping) const {
  if (mapping.inode == 0) return std::nullopt;
  auto file = file_tree().open(mapping.path);
  return file && file->inode == mapping.inode ? std::move(file) : std::nullopt;
}

// dyld's list has a library wherever its code came from.
CodeCopy Process::origin_of_code(const CodeMapping& /*mapping*/, Address /*address*/) const {
  return {.outside_binaries = {{0}, {UINT64_MAX}}};
}

std::vector<std::byte> Process::binary_from_memory(const CodeMapping& mapping) const {
  if (mapping.kind == CodeMapping::Kind::Anonymous) return {};
  std::unique_lock lock(handles_->layout_mutex);
  const auto& images = handles_->layout.images.images();
  const auto image = images.find(mapping.range.begin);
  if (image == images.end() || image->second.mapping.path != mapping.path) return {};
  const auto uuid = image->second.uuid;
  lock.unlock();

  // rsvp mostly maps the same shared cache. Reading that pages nothing into the target, and outlives it.
  const auto task = handles_->task.last_port();
  for (const mach_port_t port : {mach_task_self(), task->get()}) {
    if (port != task->get() && mapping.kind != CodeMapping::Kind::Kernel) continue;
    const macos::TaskMemory memory(port);
    const auto commands = macos::LoadCommands::in(memory, mapping.range.begin);
    if (commands && commands->uuid() == uuid) return macos::rebuild_image(memory, mapping.range.begin);
  }
  return {};
}

}  // namespace rsvp
