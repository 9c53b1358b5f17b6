#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "platform/files/files.h"

namespace rsvp {

std::optional<RegularFile> RegularFile::from(Descriptor descriptor) {
  struct stat status{};
  if (!descriptor || fstat(descriptor.get(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode)) {
    errno = EINVAL;
    return std::nullopt;
  }
  return RegularFile{.descriptor = std::move(descriptor),
                     .size = static_cast<std::uint64_t>(status.st_size),
                     .inode = status.st_ino,
                     .owner = status.st_uid,
                     .modified_at = status.st_mtime};
}

std::string RegularFile::read(std::uint64_t offset, std::size_t limit) const {
  std::string bytes(std::min<std::uint64_t>(limit, size - std::min(size, offset)), '\0');
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count =
        pread(descriptor.get(), &bytes[filled], bytes.size() - filled, static_cast<off_t>(offset + filled));
    if (count <= 0) break;
    filled += static_cast<std::size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

}  // namespace rsvp
