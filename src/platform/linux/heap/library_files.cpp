#include "platform/linux/heap/library_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "model/heap.h"
#include "platform/invoking_user.h"
#include "platform/linux/heap/channel.h"
#include "platform/sources/heap_sources.h"

namespace rsvp {

// The build generates them from preload/.
std::span<const unsigned char> preload_library_0();
std::span<const unsigned char> preload_library_1();
std::span<const unsigned char> preload_library_2();

namespace {

// Nobody else may change what is in it, and the target's user must be able to read it.
bool make_library_folder(const std::string& path) {
  struct stat status{};
  struct statvfs system{};
  if (mkdir(path.c_str(), 0755) == 0) chmod(path.c_str(), 0755);
  return lstat(path.c_str(), &status) == 0 && status.st_mode == (S_IFDIR | 0755) &&
         status.st_uid == geteuid() && statvfs(path.c_str(), &system) == 0 &&
         (system.f_flag & ST_NOEXEC) == 0;
}

// It appears whole, since another rsvp may be using it.
bool write_library(const std::string& path, std::string_view bytes) {
  if (const auto file = FileTree().open(path); file && file->read(0, bytes.size() + 1) == bytes) return true;
  std::string partial = path + ".XXXXXX";
  const Descriptor file(mkostemp(partial.data(), O_CLOEXEC));
  if (file && write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes) &&
      fchmod(file.get(), 0444) == 0 && rename(partial.c_str(), path.c_str()) == 0)
    return true;
  unlink(partial.c_str());
  return false;
}

std::array<std::string_view, kLibraryCount> preload_libraries() {
  const auto text = [](std::span<const unsigned char> bytes) {
    return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  return {text(preload_library_0()), text(preload_library_1()), text(preload_library_2())};
}

// LD_PRELOAD is split at blanks and colons, and the loader expands "$".
bool place_library(const std::string& folder, const std::string& path, std::string_view bytes) {
  if (path.size() > heap_channel::kLongestLibraryPath || path.find_first_of(" :$") != std::string::npos ||
      !make_library_folder(folder) || !write_library(path, bytes))
    return false;
  const InvokingUserRights as_the_target;
  return identity_of_readable(path.c_str()) != FileIdentity{};
}

}  // namespace

std::array<std::string, kLibraryCount> place_preload_libraries() {
  const auto libraries = preload_libraries();
  std::size_t build = 0;
  for (const std::string_view bytes : libraries) build = build * 31 + std::hash<std::string_view>()(bytes);
  for (const char* parent :
       {"/tmp", "/var/tmp", "/dev/shm", static_cast<const char*>(std::getenv("TMPDIR"))}) {
    if (parent == nullptr || parent[0] != '/') continue;
    const std::string folder = fmt::format("{}/rsvp-heap-{}", parent, geteuid());
    std::array<std::string, kLibraryCount> paths;
    bool are_placed = true;
    for (std::size_t i = 0; i < paths.size() && are_placed; ++i) {
      paths[i] = fmt::format("{}/{}{:08x}-{}{}", folder, kHeapSamplerName, static_cast<std::uint32_t>(build),
                             i, heap_channel::kLibraryEnding);
      are_placed = place_library(folder, paths[i], libraries[i]);
    }
    if (are_placed) return paths;
  }
  throw PreloadRefused("no temporary folder can hold a library: set TMPDIR to one that is not mounted noexec",
                       true);
}

}  // namespace rsvp
