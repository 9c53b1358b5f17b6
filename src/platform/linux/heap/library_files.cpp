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

// Empty on failure. LD_PRELOAD is split at blanks and colons, and the loader expands "$".
std::string place_library(const std::string& folder, std::span<const unsigned char> library) {
  const std::string_view bytes(reinterpret_cast<const char*>(library.data()), library.size());
  std::string path = fmt::format("{}/{}{:08x}.so", folder, kHeapSamplerName,
                                 static_cast<std::uint32_t>(std::hash<std::string_view>()(bytes)));
  if (path.size() >= heap_channel::Library{}.path.size() || path.find_first_of(" :$") != std::string::npos ||
      !make_library_folder(folder) || !write_library(path, bytes))
    return {};
  const InvokingUserRights as_the_target;
  return identity_of_readable(path.c_str()) != FileIdentity{} ? path : "";
}

}  // namespace

std::array<std::string, kLibraryCount> place_preload_libraries() {
  for (const char* parent :
       {"/tmp", "/var/tmp", "/dev/shm", static_cast<const char*>(std::getenv("TMPDIR"))}) {
    if (parent == nullptr || parent[0] != '/') continue;
    const std::string folder = fmt::format("{}/rsvp-heap-{}", parent, geteuid());
    std::array paths{place_library(folder, preload_library_0()), place_library(folder, preload_library_1()),
                     place_library(folder, preload_library_2())};
    if (std::ranges::count(paths, "") == 0) return paths;
  }
  throw PreloadRefused("no temporary folder can hold a library: set TMPDIR to one that is not mounted noexec",
                       true);
}

}  // namespace rsvp
