#include "platform/macos/dyld/image_list.h"

#include <fmt/core.h>
#include <libproc.h>

#include <algorithm>

namespace rsvp::macos {
namespace {

constexpr std::size_t kMostImages = 16'384;
constexpr std::uint64_t kLargestText = 1ULL << 33U;
constexpr std::size_t kLongestImagePath = 1024;

// dyld_all_image_infos as far as its version 15, and dyld_image_info, with the target's pointers as numbers.
struct AllImageInfos {
  std::uint32_t version;
  std::uint32_t count;
  Address array;  // null while dyld changes it
  std::array<std::uint64_t, 2> notifier_and_flags;
  Address dyld_header;
  std::array<std::uint64_t, 18> unused;
  std::uint64_t changed_at;
  Address dyld_path;
};
static_assert(offsetof(AllImageInfos, changed_at) == 184);

struct ImageInfo {
  Address header;
  Address path;
  std::uint64_t modified_at;
};

// The path comes from the target, and may lead to a newer build by now.
bool find_file(LoadedImage& image, const LoadCommands& loaded, const std::string& path) {
  const auto file = FileTree().open(path);
  for (const Slice& slice : file ? slices_of(*file) : std::vector<Slice>{}) {
    const auto stored = LoadCommands::in(*file, slice.offset);
    if (!stored || (image.uuid ? stored->uuid() != image.uuid : stored->bytes() != loaded.bytes())) continue;
    image.mapping.path = path;
    image.mapping.inode = file->inode;
    image.mapping.file_offset = slice.offset;
    return true;
  }
  return false;
}

// It follows a file that has been moved.
std::string path_mapped_at(Pid pid, Address address) {
  std::array<char, kLongestImagePath + 1> path{};
  return proc_regionfilename(pid.value, address.value, path.data(), kLongestImagePath) > 0 ? path.data() : "";
}

std::optional<LoadedImage> read_image(Pid pid, const TaskMemory& memory, const ImageInfo& info) {
  const auto commands = LoadCommands::in(memory, info.header);
  const auto text = commands ? commands->segment(SEG_TEXT) : std::nullopt;
  if (!text || text->vmsize == 0 || text->vmsize > kLargestText) return std::nullopt;
  const bool is_cached = commands->is_in_shared_cache();
  LoadedImage image{{.range = {info.header, info.header + text->vmsize},
                     .kind = is_cached ? CodeMapping::Kind::Kernel : CodeMapping::Kind::File,
                     .path = memory.text_at(info.path, kLongestImagePath)},
                    commands->uuid()};
  std::string& path = image.mapping.path;
  if (!is_cached && !(path.starts_with('/') && find_file(image, *commands, path)))
    find_file(image, *commands, path_mapped_at(pid, info.header));
  if (path.empty()) path = fmt::format("[image at {:#x}]", info.header.value);
  return image;
}

void drop_overlaps(ImageList::Images& images) {
  Address free_from;
  for (auto image = images.begin(); image != images.end();) {
    const bool overlaps = image->first < free_from;
    if (!overlaps) free_from = image->second.mapping.range.end;
    image = overlaps ? images.erase(image) : std::next(image);
  }
}

}  // namespace

void ImageList::update(Pid pid, const Port& task) {
  const TaskMemory memory(task.get());
  const auto dyld = ask<task_dyld_info>(task_info, task.get(), TASK_DYLD_INFO);
  const auto list = dyld ? memory.value_at<AllImageInfos>({dyld->all_image_info_addr}) : std::nullopt;
  if (!list || list->array == Address{}) return;
  const std::array<std::uint64_t, 3> version{list->array.value, list->count, list->changed_at};
  if (version == version_) return;

  std::vector<ImageInfo> infos(std::min<std::size_t>(list->count, kMostImages));
  infos.resize(memory.read(list->array, std::as_writable_bytes(std::span(infos))) / sizeof(ImageInfo));
  // dyld frees the array when it outgrows it.
  const auto after = memory.value_at<AllImageInfos>({dyld->all_image_info_addr});
  if (!after || after->array != list->array) return;
  infos.push_back({list->dyld_header, list->dyld_path});

  Images images;
  for (const ImageInfo& info : infos) {
    if (images.contains(info.header)) continue;
    // Nothing else can come to lie where a part of the shared cache does.
    const auto known = images_.find(info.header);
    if (known != images_.end() && known->second.mapping.kind == CodeMapping::Kind::Kernel) {
      images.insert(*known);
    } else if (auto image = read_image(pid, memory, info)) {
      images.emplace(info.header, std::move(*image));
    }
  }
  // A task that went meanwhile would seem to have unloaded the rest.
  if (!memory.value_at<AllImageInfos>({dyld->all_image_info_addr})) return;
  drop_overlaps(images);
  images_ = std::move(images);
  version_ = version;
}

}  // namespace rsvp::macos
